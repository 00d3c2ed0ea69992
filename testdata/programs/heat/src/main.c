/* An MPI program in three languages. Each rank has more to do than the one before. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "heat.h"

static double step(int rank, int sweeps)
{
	return relax(1000, sweeps * (rank + 1)) + energy(100 * sweeps);
}

int main(int argc, char **argv)
{
	int rank, sweeps = argc > 1 ? atoi(argv[1]) : 4000;
	double own = 0, all;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 5; i++)
		own += step(rank, sweeps);
	MPI_Reduce(&own, &all, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
	if (rank == 0)
		printf("%s %d\n", GREETING, all > 0);
	MPI_Finalize();
	return 0;
}
