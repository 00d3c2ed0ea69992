/* Rank 1 gets a message that is too long, and handles that. With the argument fatal, it then gets another. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int exchange(int rank) {
  int cells[8] = {0};
  if (rank == 0) {
    return MPI_Send(cells, 8, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
  return MPI_Recv(cells, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* @receive */
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (exchange(rank) != MPI_SUCCESS) {
    fprintf(stderr, "Fatal error in exchange: only a line of the program\n");
  }
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  if (argc > 1 && strcmp(argv[1], "fatal") == 0) {
    exchange(rank); /* @fatal */
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
