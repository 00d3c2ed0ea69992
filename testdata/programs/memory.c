/* An MPI program that is correct, unless its argument names a fault. Tests find each fault's line by its comment. */
#include <mpi.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *block(int count) {
  return malloc(count * sizeof(int)); /* allocated */
}

static void leak(void) {
  char *volatile name = strdup("lost"); /* leak */
  name = NULL;
}

int main(int argc, char **argv) {
  int rank, size, sum;
  const char *faults = argc > 1 ? argv[1] : "";
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (strstr(faults, "leak")) leak();

  int *sent = block(100), *received = calloc(200, sizeof(int));
  int count = strstr(faults, "send") ? 102 : 100;
  if (!strstr(faults, "unset")) memset(sent, 0, 100 * sizeof(int));
  if (rank == 0 && size > 1) MPI_Send(sent, count, MPI_INT, 1, 0, MPI_COMM_WORLD); /* send */
  if (rank == 1) MPI_Recv(received, 200, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (sent[3] == 7) puts("seven"); /* unset */
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

  free(sent); /* freed */
  if (strstr(faults, "stale")) sum += sent[50]; /* stale */
  if (strstr(faults, "signed")) sum = INT_MAX - 1 + argc; /* signed */
  if (strstr(faults, "crash") && rank == 1) sum = *(volatile int *)16; /* crash */
  free(received);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
