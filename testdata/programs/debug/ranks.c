/* An MPI program to debug. Its first argument may make rank 1 "crash", "abort" or "fail", or all
 * ranks "hang" until a file named go appears. Tests find lines by the words after @. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int twice(int n);

struct cell {
    int rank;
    double values[3];
};

static void linger(void)
{
    while (access("go", F_OK) != 0)
        usleep(50000); /* @linger */
}

static void spoil(const char *how, volatile int *nowhere)
{
    if (strcmp(how, "crash") == 0)
        *nowhere = 1; /* @crash */
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7); /* @abort */
}

int main(int argc, char **argv)
{
    int rank, size, sum = 0;
    const char *how = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv); /* @init */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    struct cell cell = {rank, {0.5, 1.5, 2.5}};
    int answer = rank == 3 ? 42 : 17; /* @first */
    printf("rank %d of %d\n", cell.rank, size); /* @second */
    for (int i = 0; i < 3; i++)
        sum += twice(i); /* @loop */
    if (rank == 1)
        spoil(how, NULL); /* @spoil */
    if (rank == 1 && strcmp(how, "hang") == 0)
        linger();
    MPI_Barrier(MPI_COMM_WORLD); /* @barrier */
    printf("answer %d sum %d\n", answer, sum); /* @last */
    MPI_Finalize();
    return rank == 1 && strcmp(how, "fail") == 0 ? 3 : 0;
}
