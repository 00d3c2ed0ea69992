/* Shows its arguments and one variable, and ends with the code in "code", unless IDLE is set.
 * With -DRANKS it is an MPI program that needs libremote. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef RANKS
#include <mpi.h>
int tripled(int value);
#endif

int code = 0, rank = 0;

static void report(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        printf("<%s>", argv[i]);
    printf("<%s> from rank %d\n", getenv("NOTE") ? getenv("NOTE") : "", rank);
    fflush(stdout);
}

int main(int argc, char **argv) {
#ifdef RANKS
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    tripled(rank);
    report(argc, argv);
    MPI_Finalize();
#else
    report(argc, argv);
#endif
    while (getenv("IDLE"))
        pause();
    return code;
}
