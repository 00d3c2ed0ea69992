/* Two ranks whose split is known. Rank 1 computes for 3 parts, is in MPI for 1 and writes for 1. Rank 0 computes
   for 1 part, is in MPI for 1, and then waits. The argument is a part's seconds of CPU time, which no load changes. */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile double sink;
static char block[1 << 20];

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void burn(double seconds) {
  double end = now() + seconds;
  while (now() < end)
    for (int i = 0; i < 200000; i++) sink += i; /* burn */
}

APART void fluxes(double seconds) {
  burn(seconds); /* fluxes */
}

APART void sources(double seconds, int depth) {
  if (depth > 0) sources(seconds, depth - 1); /* recursion */
  else burn(seconds);
  sink = 0;
}

/* Has no time of its own, and two uneven callees. */
APART void solve(double seconds) {
  fluxes(seconds / 2);
  sources(seconds / 2, 3);
  sink = 0;
}

APART void save(double seconds) {
  int file = open("split.out", O_WRONLY | O_CREAT, 0600);
  for (double end = now() + seconds; now() < end;)
    if (pwrite(file, block, sizeof block, 0) < 0) abort(); /* write */
  close(file);
}

APART void reduce(double seconds) {
  static double in[1 << 17], out[1 << 17];
  for (double end = now() + seconds; now() < end;)
    MPI_Reduce_local(in, out, 1 << 17, MPI_DOUBLE, MPI_SUM); /* reduce */
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double part = atof(argv[1]);
  solve(rank == 1 ? 3 * part : part); /* solve */
  reduce(part);
  if (rank == 1) save(part);
  MPI_Barrier(MPI_COMM_WORLD); /* wait */
  MPI_Finalize();
  return 0;
}
