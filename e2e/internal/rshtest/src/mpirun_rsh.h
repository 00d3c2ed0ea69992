#include "link.h"
#include <stdbool.h>

#define complain(where, pattern, ...) \
	fprintf(stderr, "[%s:mpirun_rsh][%s] " pattern "\n", host_name(), where, ##__VA_ARGS__)

/* What the command line asks for. */
struct job {
	int size;
	char **hosts;   /* by rank */
	char **command; /* the words VAR=value, the program and its arguments */
	bool rsh, export, overwrite;
};

struct job parse_command_line(int argc, char **argv);
void refuse(void);

/* serve_pmi answers one request of a rank. It returns false if the rank aborts the job. */
bool serve_pmi(const struct job *job, int fd, char *request);
