/* The stand-in for mpirun_rsh. It starts one mpispawn on each host, and waits for them. */
#include "mpirun_rsh.h"
#include <arpa/inet.h>
#include <fcntl.h>
#include <libgen.h>

enum { MOST_CONNECTIONS = 256 };

/* A spawn is the mpispawn of one host. Its pid there is known once it has checked in. */
struct spawn {
	char *host;
	pid_t pid;
	int connection;
};

static struct job job;
static struct spawn *spawns;
static int spawn_count, checked_in;
static struct sockaddr_in address;

static void group_ranks_by_host(void)
{
	spawns = calloc(job.size, sizeof *spawns);
	for (int rank = 0; rank < job.size; rank++) {
		int id = 0;
		while (id < spawn_count && strcmp(spawns[id].host, job.hosts[rank]) != 0)
			id++;
		if (id == spawn_count)
			spawns[spawn_count++] = (struct spawn){.host = job.hosts[rank], .connection = -1};
	}
}

/* start_listening opens a port without authentication, and so only within a test's own network. */
static int start_listening(void)
{
	struct hostent *host = gethostbyname(host_name());
	address.sin_family = AF_INET;
	if (host)
		memcpy(&address.sin_addr, host->h_addr, sizeof address.sin_addr);
	if (strncmp(inet_ntoa(address.sin_addr), "192.0.2.", 8) != 0 || access("/etc/ssh/host_key", F_OK) != 0) {
		fprintf(stderr, "the stand-in for mpirun_rsh runs only in a cluster of package clustertest\n");
		exit(99);
	}
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof address;
	if (bind(fd, &address, size) != 0 || listen(fd, MOST_CONNECTIONS) != 0 || getsockname(fd, &address, &size) != 0) {
		perror("bind");
		exit(1);
	}
	return fd;
}

static void write_job_variables(FILE *out)
{
	if (getenv("LD_LIBRARY_PATH"))
		fprintf(out, " LD_LIBRARY_PATH=%s", getenv("LD_LIBRARY_PATH"));
	int port = ntohs(address.sin_port);
	fprintf(out, " MPISPAWN_MPIRUN_MPD=0 USE_LINEAR_SSH=1 MPIRUN_RSH_LAUNCH=1");
	fprintf(out, " MPISPAWN_MPIRUN_HOST=%s MPISPAWN_MPIRUN_HOSTIP=%s", host_name(), inet_ntoa(address.sin_addr));
	fprintf(out, " MPISPAWN_CHECKIN_PORT=%d MPISPAWN_MPIRUN_PORT=%d", port, port);
	fprintf(out, " MPISPAWN_NNODES=%d MPISPAWN_GLOBAL_NPROCS=%d", spawn_count, job.size);
	fprintf(out, " MPISPAWN_MPIRUN_ID=%d MPDMAN_KVS_TEMPLATE=kvs_0_%s_%d", getpid(), host_name(), getpid());
}

/* write_program puts arguments between single quotes without looking into them, and VAR=value between none. */
static void write_program(FILE *out)
{
	int variables = 0, argc = 0;
	while (job.command[variables] && strchr(job.command[variables], '='))
		variables++;
	for (char **word = job.command + variables; *word; word++)
		fprintf(out, " MPISPAWN_ARGV_%d='%s'", argc++, *word);
	if (argc == 0) {
		fprintf(stderr, "Incorrect number of arguments.\n");
		refuse();
	}
	fprintf(out, " MPISPAWN_ARGC=%d MPISPAWN_GENERIC_ENV_COUNT=%d", argc, variables);
	for (int i = 0; i < variables; i++) {
		char *value = strdup(job.command[i]), *name = strsep(&value, "=");
		fprintf(out, " MPISPAWN_GENERIC_NAME_%d=%s MPISPAWN_GENERIC_VALUE_%d=%s", i, name, i, value);
	}
}

/* spawn_command returns the line for a host's shell. Like the real one, it leaves paths unquoted. */
static char *spawn_command(int id)
{
	char *text, *folder = get_current_dir_name();
	size_t size;
	FILE *out = open_memstream(&text, &size);
	fprintf(out, "cd %s; /usr/bin/env", folder);
	write_job_variables(out);
	write_program(out);
	fprintf(out, " MPISPAWN_ID=%d MPISPAWN_WORKING_DIR=%s", id, folder);
	int count = 0;
	for (int rank = 0; rank < job.size; rank++)
		if (strcmp(job.hosts[rank], spawns[id].host) == 0)
			fprintf(out, " MPISPAWN_MPIRUN_RANK_%d=%d", count++, rank);
	fprintf(out, " MPISPAWN_LOCAL_NPROCS=%d %s/mpispawn 0", count, dirname(realpath("/proc/self/exe", NULL)));
	fclose(out);
	return text;
}

static void start_spawn(int id)
{
	char *command = spawn_command(id), *host = spawns[id].host;
	if (fork() != 0)
		return;
	if (id > 0)
		dup2(open("/dev/null", O_RDWR), 0);
	if (strcmp(host, host_name()) == 0)
		execl("/usr/bin/bash", "/usr/bin/bash", "-c", command, NULL);
	else if (job.rsh)
		execl("/usr/bin/rsh", "/usr/bin/rsh", host, command, NULL);
	else
		execl("/usr/bin/ssh", "/usr/bin/ssh", "-q", host, command, NULL);
	perror("execv");
	exit(1);
}

/* signal_spawns logs in to each host, this one too, to send a signal to its mpispawn. */
static void signal_spawns(const char *signal)
{
	const char *login = job.rsh ? "/usr/bin/rsh" : "/usr/bin/ssh -q -x";
	for (int id = 0; id < spawn_count; id++) {
		if (!spawns[id].pid)
			continue;
		if (system(format("%s %s kill -s %s %d >/dev/null 2>&1", login, spawns[id].host, signal, spawns[id].pid)) < 0)
			perror("system");
	}
}

/* fail ends the job. It does not wait for the ranks, which mpispawn takes two seconds to kill. */
static void fail(void)
{
	signal_spawns("15");
	sleep(1);
	exit(1);
}

static void reap(void)
{
	int status;
	pid_t pid;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (status == 0)
			continue;
		if (checked_in < spawn_count)
			complain("child_handler", "Error in init phase, aborting! (%d/%d mpispawn connections)", checked_in, spawn_count);
		fail();
	}
	if (pid < 0)
		exit(0);
}

static void handle_signal(int signal)
{
	switch (signal) {
	case SIGCHLD:
		reap();
		break;
	case SIGTSTP:
		signal_spawns("SIGTSTP");
		raise(SIGSTOP);
		signal_spawns("SIGCONT");
		break;
	case SIGALRM:
		fprintf(stderr, "Timeout during client startup.\n");
		fail();
		break;
	default:
		complain("signal_processor", "Caught signal %d, killing job", signal);
		fail();
	}
}

/* release_spawns sends the exported variables, upon which the ranks start. It waits for the last host to check in. */
static void release_spawns(void)
{
	int count = 0;
	while (job.export && environ[count])
		count++;
	for (int id = 0; id < spawn_count; id++) {
		dprintf(spawns[id].connection, "%d %d\n", job.overwrite, count);
		for (int i = 0; i < count; i++)
			dprintf(spawns[id].connection, "%s%c", environ[i], '\0');
	}
}

static void handle_report(int connection, enum report what)
{
	int id = 0;
	while (id < spawn_count && spawns[id].connection != connection)
		id++;
	if (what != RANK_EXITED && id < spawn_count)
		complain("process_mpispawn_connection", "mpispawn_%d from node %s aborted: %s (%d)", id, spawns[id].host,
			what == RANK_KILLED ? "MPI process error" : "MPISPAWN got cleanup signal", what);
	fail();
}

static void handle_line(int connection, char *line)
{
	int id, pid;
	if (sscanf(line, "checkin %d %d", &id, &pid) == 2 && id >= 0 && id < spawn_count) {
		spawns[id].pid = pid;
		spawns[id].connection = connection;
		if (++checked_in == spawn_count)
			release_spawns();
	} else if (atoi(line) > 0) {
		handle_report(connection, atoi(line));
	} else if (!serve_pmi(&job, connection, line)) {
		fail();
	}
}

int main(int argc, char **argv)
{
	/* USR1 and USR2 are not among these, so they kill it and leave the ranks running. */
	int signals = block_signals((int[]){SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGALRM, SIGCHLD, 0});
	job = parse_command_line(argc, argv);
	int listener = start_listening();
	group_ranks_by_host();
	for (int id = 0; id < spawn_count; id++)
		start_spawn(id);

	struct pollfd watched[MOST_CONNECTIONS] = {{signals, POLLIN, 0}, {listener, POLLIN, 0}};
	int count = 2;
	for (;;) {
		if (poll(watched, count, -1) < 0)
			continue;
		/* Connections come first, so that a report is seen before the end of the mpispawn that sent it. */
		for (int i = 2; i < count; i++) {
			if (!watched[i].revents)
				continue;
			char *line = read_until(watched[i].fd, '\n');
			if (line)
				handle_line(watched[i].fd, line);
			else
				watched[i].fd = -1;
		}
		if (watched[1].revents && count < MOST_CONNECTIONS)
			watched[count++] = (struct pollfd){accept4(listener, NULL, NULL, SOCK_CLOEXEC), POLLIN, 0};
		if (watched[0].revents)
			handle_signal(next_signal(signals));
	}
}
