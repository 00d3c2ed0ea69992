/* Built with -fsanitize=address. It prints a line, waits for the file go, and then writes beyond an array. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int *cells = malloc(sizeof *cells);
	puts("live");
	while (access("go", F_OK) != 0)
		usleep(20000);
	cells[argc] = 1;
	free(cells);
	return 0;
}
