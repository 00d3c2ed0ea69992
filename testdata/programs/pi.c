/* Computes pi as the integral of 4 / (1 + x^2) over [0, 1], shared among the ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double share_of(int rank, int ranks, long steps)
{
	double sum = 0;
	for (long i = rank; i < steps; i += ranks) {
		double x = (i + 0.5) / steps;
		sum += 4 / (1 + x * x);
	}
	return sum / steps;
}

int main(int argc, char **argv)
{
	int rank, ranks;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	long steps = argc > 1 ? atol(argv[1]) : 1000000;
	double share = share_of(rank, ranks, steps), pi;
	printf("rank %d of %d\n", rank, ranks);
	MPI_Reduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("pi is about %.10f\n", pi);

	MPI_Finalize();
	return 0;
}
