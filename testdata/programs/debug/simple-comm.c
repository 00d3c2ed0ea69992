/* Each rank waits until a debugger clears wait_for_dbx. The odd ones do so in a deeper frame. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static void nap(void)
{
    usleep(100000);
}

int main(int argc, char **argv)
{
    volatile int wait_for_dbx = 1;
    int rank, total;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("rank %d is ready\n", rank);
    fflush(stdout);
    while (wait_for_dbx && rank % 2)
        nap();
    while (wait_for_dbx);
    printf("rank %d is released\n", rank); /* @released */
    fflush(stdout);
    MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("total %d\n", total);
    MPI_Finalize();
    return 0;
}
