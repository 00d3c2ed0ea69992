/* Sweeps a grid as often as its argument says, with an exchange and a sum after each sweep. Prints its seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 512 };
static double grid[N][N];

static double sweep(void) {
  double sum = 0;
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
      sum += grid[i][j] = 1 + (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]) / 5;
  return sum;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  double start = MPI_Wtime();
  for (int left = atoi(argv[1]); left > 0; left--) {
    double sum = sweep();
    MPI_Sendrecv(grid[N - 2], N, MPI_DOUBLE, (rank + 1) % ranks, 0, grid[0], N, MPI_DOUBLE, (rank + ranks - 1) % ranks,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%f\n", MPI_Wtime() - start);
  MPI_Finalize();
  return 0;
}
