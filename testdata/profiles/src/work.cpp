// Gives a profiler namespaces, overloads, an operator and a template.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <cstdlib>
#include <mpi.h>

static volatile double sink;

namespace grid {
template <typename T> struct Cell {
	void operator()(T steps) const
	{
		for (T i = 0; i < steps; i++)
			sink = sink + 1.0 / (i + 1);
	}
};

void relax(long steps)
{
	Cell<long>()(steps);
}

void relax(long steps, int sweeps)
{
	while (sweeps--)
		relax(steps);
}
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	grid::relax(std::atol(argv[1]), 2);
	MPI_Finalize();
}
