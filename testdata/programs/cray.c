/* Like a program of Cray's MPI, this learns its rank only from PALS or from Slurm's plugin cray_shasta. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
	if (getenv("PALS_APINFO") && !getenv("PMI_FD"))
		printf("rank %s is served\n", getenv("PALS_RANKID"));
	else
		puts("rank 0 of 1");
	return 0;
}
