/* Rank 0 computes for 3 units, and rank 1 computes for 1 and waits for 2. Then both read for 1. */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile double sink;
static char buffer[1 << 23];

static double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static void compute(double until)
{
	while (now() < until)
		for (int i = 0; i < 100000; i++) sink += i;
}

static void load(double until)
{
	int zeros = open("/dev/zero", O_RDONLY);
	while (now() < until)
		sink += read(zeros, buffer, sizeof buffer);
	close(zeros);
}

int main(int argc, char **argv)
{
	int rank;
	double unit = atof(argv[1]), sum = 0;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	compute(now() + (rank == 0 ? 3 * unit : unit));
	if (rank == 0)
		MPI_Send(&sum, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
	else
		MPI_Recv(&sum, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	load(now() + unit);
	MPI_Finalize();
	return 0;
}
