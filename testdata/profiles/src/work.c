/* Gives a profiler uneven ranks, recursion, a cycle and a second thread. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

static volatile double sink;

static void spin(long steps)
{
	for (long i = 0; i < steps; i++)
		sink += 1.0 / (i + 1);
}

static int fib(int n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void pong(int n, long steps);

static void ping(int n, long steps)
{
	spin(steps);
	if (n > 0)
		pong(n - 1, steps);
}

static void pong(int n, long steps)
{
	ping(n, steps);
}

static void *worker(void *steps)
{
	spin(*(long *)steps);
	return NULL;
}

int main(int argc, char **argv)
{
	int rank;
	long steps = atol(argv[1]);
	pthread_t thread;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	pthread_create(&thread, NULL, worker, &steps);
	pthread_join(thread, NULL);
	ping(3, steps * (rank + 1) / 4);
	sink += fib(15);
	MPI_Finalize();
	return 0;
}
