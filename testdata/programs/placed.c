/* Each rank tells where it runs, on how many CPUs it may, and how many bytes its input has. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
	int rank, size;
	long bytes = 0;
	char host[256], buffer[65536];
	cpu_set_t cpus;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	gethostname(host, sizeof host);
	sched_getaffinity(0, sizeof cpus, &cpus);
	/* As in most programs, the other ranks read nothing while rank 0 does. */
	if (rank != 0)
		MPI_Barrier(MPI_COMM_WORLD);
	for (size_t count; (count = fread(buffer, 1, sizeof buffer, stdin)) > 0;)
		bytes += count;
	if (rank == 0)
		MPI_Barrier(MPI_COMM_WORLD);
	printf("rank %d of %d on %s has %d CPUs and %ld bytes\n", rank, size, host, CPU_COUNT(&cpus), bytes);
	MPI_Finalize();
	return 0;
}
