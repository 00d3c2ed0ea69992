/* What mpirun_rsh and mpispawn share. They talk in lines over one connection:
 *
 *   mpispawn:    "checkin ID PID"
 *   mpirun_rsh:  "OVERWRITE COUNT", and that many variables, each ended by NUL
 *   mpispawn:    one of the reports below as a number, when a rank has failed
 */
#define _GNU_SOURCE
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum report { RANK_KILLED = 1, RANK_EXITED = 2, CAUGHT_SIGNAL = 7 };

static inline char *format(const char *pattern, ...)
{
	char *text;
	va_list values;
	va_start(values, pattern);
	if (vasprintf(&text, pattern, values) < 0)
		abort();
	va_end(values);
	return text;
}

static inline char *host_name(void)
{
	static char name[256];
	gethostname(name, sizeof name - 1);
	return name;
}

/* read_until returns the text before the next byte `end`, or NULL at the end of input. It reads nothing ahead. */
static inline char *read_until(int fd, char end)
{
	char *text, byte;
	size_t size;
	FILE *buffer = open_memstream(&text, &size);
	ssize_t count;
	while ((count = read(fd, &byte, 1)) == 1 && byte != end)
		fputc(byte, buffer);
	fclose(buffer);
	return count == 1 ? text : NULL;
}

/* block_signals blocks a list of signals that ends with 0, and returns a descriptor to read them from.
 * As with the real programs, children inherit the mask. */
static inline int block_signals(const int *signals)
{
	sigset_t set;
	sigemptyset(&set);
	for (; *signals; signals++)
		sigaddset(&set, *signals);
	sigprocmask(SIG_SETMASK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static inline int next_signal(int fd)
{
	struct signalfd_siginfo info;
	if (read(fd, &info, sizeof info) != sizeof info)
		abort();
	return info.ssi_signo;
}
