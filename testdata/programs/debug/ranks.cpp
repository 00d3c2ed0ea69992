// Each rank has a second thread, and a container.
#include <mpi.h>

#include <iostream>
#include <thread>
#include <vector>

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<int> row{rank, 10, 20};
    std::thread worker([&row] {
        row[1] += 1; // @worker
    });
    worker.join();
    std::cout << "row " << row[0] << ' ' << row[1] << ' ' << row[2] << std::endl;
    MPI_Finalize();
}
