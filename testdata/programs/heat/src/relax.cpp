#include "heat.h"

double relax(int cells, int sweeps)
{
	double *rod = new double[cells]();
	rod[0] = 1;
	while (sweeps--)
		for (int i = 1; i + 1 < cells; i++)
			rod[i] = (rod[i - 1] + rod[i + 1]) / 2;
	double near = rod[1];
	delete[] rod;
	return near;
}
