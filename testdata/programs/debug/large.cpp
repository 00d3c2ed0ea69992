// An MPI program that is linked with many copies of large-part.cpp. Its argument may make the last rank "crash", or
// all ranks "hang" until a file named go appears.
#include <mpi.h>
#include <cstdio>
#include <string>
#include <unistd.h>

namespace part_0000 {
double mass();
}

int main(int argc, char **argv)
{
    int rank, size;
    volatile int *nowhere = nullptr;
    std::string how = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double mass = part_0000::mass(); // @first
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        std::printf("the mass is %g\n", mass);
        std::fflush(stdout);
    }
    if (how == "crash" && rank == size - 1)
        *nowhere = 1;
    while (!how.empty() && access("go", F_OK) != 0)
        usleep(50000);
    MPI_Finalize();
}
