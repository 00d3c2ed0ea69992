/* The command line and the host file. VERSION is the release, and LAUNCHER_OPTION is 1 from 2.3.6 on. */
#include "mpirun_rsh.h"
#include <getopt.h>

enum { NP = 1, PPN, HOSTFILE, LAUNCHER, RSH, SSH, HELP, SHOW_VERSION, EXPORT, EXPORT_ALL, NOT_IMITATED };

/* All of the real names are here, since an option may be cut to any prefix that no other has. */
static const struct option options[] = {
#if LAUNCHER_OPTION
	{"ppn", 1, 0, PPN}, {"launcher", 1, 0, LAUNCHER},
#else
	{"rsh", 0, 0, RSH}, {"ssh", 0, 0, SSH},
#endif
	{"np", 1, 0, NP}, {"hostfile", 1, 0, HOSTFILE}, {"help", 0, 0, HELP}, {"v", 0, 0, SHOW_VERSION},
	{"export", 0, 0, EXPORT}, {"export-all", 0, 0, EXPORT_ALL},
	{"debug", 0, 0, NOT_IMITATED}, {"xterm", 0, 0, NOT_IMITATED}, {"show", 0, 0, NOT_IMITATED},
	{"tv", 0, 0, NOT_IMITATED}, {"legacy", 0, 0, NOT_IMITATED}, {"startedByTv", 0, 0, NOT_IMITATED},
	{"spawnfile", 1, 0, NOT_IMITATED}, {"dpm", 0, 0, NOT_IMITATED}, {"fastssh", 0, 0, NOT_IMITATED},
	{"config", 1, 0, NOT_IMITATED}, {"dpmspawn", 1, 0, NOT_IMITATED}, {"sg", 1, 0, NOT_IMITATED},
	{0},
};

static void usage(void)
{
	fprintf(stderr, "usage: mpirun_rsh [-v] [-sg group] [%s] [-export|-export-all] -np N -hostfile hfile a.out args\n",
		LAUNCHER_OPTION ? "-launcher rsh|ssh|srun" : "-rsh|-ssh");
}

void refuse(void)
{
	usage();
	exit(1);
}

static void not_imitated(const char *what)
{
	fprintf(stderr, "the stand-in for mpirun_rsh does not imitate %s\n", what);
	exit(99);
}

static int positive(const char *text)
{
	if (atoi(text) < 1)
		refuse();
	return atoi(text);
}

static bool launcher_is_rsh(const char *name)
{
	if (strcmp(name, "srun") == 0)
		not_imitated("-launcher srun");
	if (strcmp(name, "ssh") != 0 && strcmp(name, "rsh") != 0) {
		fprintf(stderr, "Invalid launcher selected. Launcher must be one of:\n\tssh\n\trsh\n\tsrun\n");
		refuse();
	}
	return name[0] == 'r';
}

/* read_hostfile reads lines of HOST or HOST:SLOTS, and deals the slots out to the ranks, round after round. */
static void read_hostfile(struct job *job, const char *path, int ranks_per_slot, bool skip_repeats)
{
	FILE *file = fopen(path, "r");
	if (!file) {
		complain("read_hostfile", "Can't open hostfile `%s': %s (%d)", path, strerror(errno), errno);
		exit(1);
	}
	char **slots = NULL, *line = NULL;
	size_t capacity;
	int count = 0;
	for (int number = 1; getline(&line, &capacity, file) > 0; number++) {
		bool ended = strchr(line, '\n');
		line[strcspn(line, "#\n")] = '\0';
		char *host = strtok(line, " \t\r");
		if (!host)
			continue;
		if (!ended || strtok(NULL, " \t\r")) {
			complain("hostfile_yyerror", "Error parsing hostfile `%s' line %d - syntax error", path, number);
			exit(1);
		}
		char *repeats = host;
		strsep(&repeats, ":");
		if (skip_repeats && count > 0 && strcmp(slots[count - 1], host) == 0)
			continue;
		for (int i = repeats ? atoi(repeats) : 1; i > 0; i--) {
			slots = reallocarray(slots, count + 1, sizeof *slots);
			slots[count++] = strdup(host);
		}
	}
	fclose(file);
	if (count == 0) {
		complain("read_hostfile", "No host found in hostfile `%s'", path);
		exit(1);
	}
	for (int rank = 0; rank < job->size; rank++)
		job->hosts[rank] = slots[rank / (ranks_per_slot ? ranks_per_slot : 1) % count];
}

/* find_hosts takes the hosts from the host file, from the first of the words, or from PBS. */
static void find_hosts(struct job *job, const char *hostfile, int ranks_per_slot, int words)
{
	job->hosts = calloc(job->size, sizeof *job->hosts);
	if (hostfile) {
		read_hostfile(job, hostfile, ranks_per_slot, false);
	} else if (!ranks_per_slot && words > job->size && !strchr(job->command[0], '=')) {
		job->hosts = job->command;
		job->command += job->size;
	} else if (LAUNCHER_OPTION && getenv("PBS_NODEFILE")) {
		int pbs_slots = getenv("PBS_NUM_PPN") ? atoi(getenv("PBS_NUM_PPN")) : 0;
		read_hostfile(job, getenv("PBS_NODEFILE"), ranks_per_slot, pbs_slots != ranks_per_slot);
	} else if (getenv("SLURM_JOB_ID")) {
		not_imitated("reading Slurm's allocation");
	} else {
		if (LAUNCHER_OPTION) {
			complain("commandLine", "No hostfile specified and no supported RM detected.");
			fprintf(stderr, "[%s:mpirun_rsh][commandLine] ", host_name());
		}
		fprintf(stderr, "Without hostfile option, hostnames must be specified on command line.\n");
		refuse();
	}
}

struct job parse_command_line(int argc, char **argv)
{
	struct job job = {0};
	char *hostfile = NULL;
	int option, ranks_per_slot = 0;
	while ((option = getopt_long_only(argc, argv, "+", options, NULL)) != -1) {
		switch (option) {
		case NP:
			job.size = positive(optarg);
			break;
		case PPN:
			ranks_per_slot = positive(optarg);
			break;
		case HOSTFILE:
			/* The real one has room for so much of the path. */
			hostfile = strndup(optarg, 256);
			break;
		case LAUNCHER:
			job.rsh = launcher_is_rsh(optarg);
			break;
		case RSH:
		case SSH:
			job.rsh = option == RSH;
			break;
		case EXPORT:
		case EXPORT_ALL:
			job.export = true;
			job.overwrite = option == EXPORT_ALL;
			break;
		case HELP:
			usage();
			exit(0);
		case SHOW_VERSION:
			printf("Version: mvapich2-%s\n", VERSION);
			exit(0);
		case NOT_IMITATED:
			not_imitated(argv[optind - 1]);
			break;
		default:
			refuse();
		}
	}
	if (job.size == 0)
		refuse();
	job.command = argv + optind;
	find_hosts(&job, hostfile, ranks_per_slot, argc - optind);
	return job;
}
