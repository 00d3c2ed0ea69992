/* The stand-in for mpispawn, which starts the ranks of one host and watches them. */
#include "link.h"

static int id, count, *ranks, launcher;
static pid_t *pids;

#define complain(where, pattern, ...) \
	fprintf(stderr, "[%s:mpispawn_%d][%s] " pattern "\n", host_name(), id, where, ##__VA_ARGS__)

static char *variable(const char *name)
{
	char *value = getenv(name);
	return value ? value : "";
}

static char *numbered(const char *name, int i) { return variable(format("%s_%d", name, i)); }

static void set_number(const char *name, int value) { setenv(name, format("%d", value), 1); }

static void set_job_variables(void)
{
	setenv("MPIRUN_MPD", "0", 1);
	setenv("USE_TOTALVIEW", "0", 1);
	setenv("MPIRUN_NPROCS", variable("MPISPAWN_GLOBAL_NPROCS"), 1);
	setenv("MPIRUN_ID", variable("MPISPAWN_MPIRUN_ID"), 1);
	setenv("MV2_NUM_NODES_IN_JOB", variable("MPISPAWN_NNODES"), 1);
	set_number("MV2_NODE_ID", id);
	setenv("PMI_PORT", format("%s:%s", variable("MPISPAWN_MPIRUN_HOST"), variable("MPISPAWN_MPIRUN_PORT")), 1);
	for (int i = atoi(variable("MPISPAWN_GENERIC_ENV_COUNT")) - 1; i >= 0; i--)
		setenv(numbered("MPISPAWN_GENERIC_NAME", i), numbered("MPISPAWN_GENERIC_VALUE", i), 1);
}

static int connect_to_launcher(void)
{
	struct addrinfo *address, hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
	if (getaddrinfo(variable("MPISPAWN_MPIRUN_HOSTIP"), variable("MPISPAWN_CHECKIN_PORT"), &hints, &address) != 0)
		return -1;
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return connect(fd, address->ai_addr, address->ai_addrlen) == 0 ? fd : -1;
}

/* check_in gets the exported variables. They come last, so with -export-all they win over VAR=value. */
static void check_in(void)
{
	launcher = connect_to_launcher();
	if (launcher < 0) {
		perror("connect [mt_checkin]");
		exit(1);
	}
	dprintf(launcher, "checkin %d %d\n", id, getpid());
	int overwrite, variables;
	char *header = read_until(launcher, '\n');
	if (!header || sscanf(header, "%d %d", &overwrite, &variables) != 2)
		exit(1);
	while (variables--) {
		char *value = read_until(launcher, '\0');
		if (!value)
			exit(1);
		char *name = strsep(&value, "=");
		setenv(name, value, overwrite);
	}
}

static void become_rank(int local)
{
	set_number("PMI_ID", ranks[local]);
	set_number("MV2_COMM_WORLD_RANK", ranks[local]);
	set_number("MV2_COMM_WORLD_LOCAL_RANK", local);
	set_number("MV2_COMM_WORLD_LOCAL_SIZE", count);
	setenv("MV2_COMM_WORLD_SIZE", variable("MPISPAWN_GLOBAL_NPROCS"), 1);

	int argc = atoi(variable("MPISPAWN_ARGC"));
	char **argv = calloc(argc + 1, sizeof *argv);
	for (int i = 0; i < argc; i++)
		argv[i] = numbered("MPISPAWN_ARGV", i);
	/* A file in the working folder goes before PATH. */
	if (argv[0][0] != '.' && argv[0][0] != '/' && access(argv[0], F_OK) == 0)
		argv[0] = format("./%s", argv[0]);
	execvp(argv[0], argv);
	complain("spawn_processes", "Failed to execvp() '%s': %s (%d)", argv[0], strerror(errno), errno);
	exit(1);
}

/* signal_ranks reaches the ranks' own pids, and none of their children. */
static void signal_ranks(int signal)
{
	for (int i = 0; i < count; i++)
		kill(pids[i], signal);
}

static void report(enum report what)
{
	/* The real one reports over a new connection, which fails once mpirun_rsh has gone. */
	if (connect_to_launcher() < 0) {
		complain("report_error", "connect() failed: %s (%d)", strerror(errno), errno);
		exit(1);
	}
	dprintf(launcher, "%d\n", what);
}

static void abort_ranks(enum report why)
{
	signal_ranks(SIGINT);
	sleep(1);
	signal_ranks(SIGTERM);
	sleep(1);
	signal_ranks(SIGKILL);
	report(why);
	exit(1);
}

static void reap(void)
{
	int status;
	pid_t pid;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		int local = 0;
		while (local < count && pids[local] != pid)
			local++;
		if (status == 0 || local == count)
			continue;
		char *rank = format("MPI process (rank: %d, pid: %d)", ranks[local], pid);
		if (WIFSIGNALED(status)) {
			complain("child_handler", "%s terminated with signal %d -> abort job", rank, WTERMSIG(status));
			abort_ranks(RANK_KILLED);
		}
		complain("child_handler", "%s exited with status %d", rank, WEXITSTATUS(status));
		report(RANK_EXITED);
	}
	if (pid < 0)
		exit(0);
}

int main(void)
{
	int signals = block_signals((int[]){SIGHUP, SIGINT, SIGTERM, SIGCHLD, SIGTSTP, SIGUSR2, 0});
	id = atoi(variable("MPISPAWN_ID"));
	count = atoi(variable("MPISPAWN_LOCAL_NPROCS"));
	set_job_variables();
	if (chdir(variable("MPISPAWN_WORKING_DIR")) != 0) {
		perror("chdir");
		return 1;
	}
	check_in();

	ranks = calloc(count, sizeof *ranks);
	pids = calloc(count, sizeof *pids);
	for (int i = 0; i < count; i++) {
		ranks[i] = atoi(numbered("MPISPAWN_MPIRUN_RANK", i));
		pids[i] = fork();
		if (pids[i] < 0)
			abort();
		if (pids[i] == 0)
			become_rank(i);
	}

	/* It does not notice the end of mpirun_rsh or of ssh: the ranks run on. */
	for (;;) {
		switch (next_signal(signals)) {
		case SIGCHLD:
			reap();
			break;
		case SIGUSR2:
			complain("signal_processor", "Caught SIGUSR2 (signal %d)", SIGUSR2);
			break;
		case SIGTSTP:
			signal_ranks(SIGSTOP);
			raise(SIGSTOP);
			signal_ranks(SIGCONT);
			break;
		default:
			abort_ranks(CAUGHT_SIGNAL);
		}
	}
}
