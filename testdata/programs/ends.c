/* Rank 2 ends as its argument says: abort, segv, or an exit code. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	/* After an exit without this, Hydra 4.0 leaves the ranks of other nodes waiting. */
	if (atoi(argv[1]) != 0) {
		MPI_Finalize();
		return rank == 2 ? atoi(argv[1]) : 0;
	}
	while (rank != 2)
		pause();
	if (strcmp(argv[1], "abort") == 0)
		MPI_Abort(MPI_COMM_WORLD, 7);
	signal(SIGSEGV, SIG_DFL);
	return raise(SIGSEGV);
}
