/* Enough of the PMI-1 protocol to run a program of MPICH's family. A request is one line of KEY=VALUE words. */
#include "mpirun_rsh.h"

struct entry {
	char *key, *value;
	struct entry *next;
};

static struct entry *entries;

static char *field(const char *request, const char *key)
{
	char *found = strstr(format(" %s", request), format(" %s=", key));
	if (!found)
		return "";
	found += strlen(key) + 2;
	return strndup(found, strcspn(found, " "));
}

/* mapping says which ranks share a host: for each rank, a block of one host with one rank. */
static char *mapping(const struct job *job)
{
	char *text = "(vector";
	int *nodes = calloc(job->size, sizeof *nodes), count = 0;
	for (int rank = 0; rank < job->size; rank++) {
		int first = 0;
		while (strcmp(job->hosts[first], job->hosts[rank]) != 0)
			first++;
		nodes[rank] = first == rank ? count++ : nodes[first];
		text = format("%s,(%d,1,1)", text, nodes[rank]);
	}
	return format("%s)", text);
}

static void put(char *key, char *value)
{
	struct entry *entry = malloc(sizeof *entry);
	*entry = (struct entry){key, value, entries};
	entries = entry;
}

static void get(int fd, const char *key)
{
	for (struct entry *entry = entries; entry; entry = entry->next) {
		if (strcmp(entry->key, key) == 0) {
			dprintf(fd, "cmd=get_result rc=0 value=%s\n", entry->value);
			return;
		}
	}
	dprintf(fd, "cmd=get_result rc=-1 msg=not_found\n");
}

static void enter_barrier(const struct job *job, int fd)
{
	static int *waiting, count;
	waiting = reallocarray(waiting, job->size, sizeof *waiting);
	waiting[count++] = fd;
	if (count < job->size)
		return;
	while (count > 0)
		dprintf(waiting[--count], "cmd=barrier_out\n");
}

bool serve_pmi(const struct job *job, int fd, char *request)
{
	if (!entries)
		put("PMI_process_mapping", mapping(job));
	char *command = field(request, "cmd");
	if (strcmp(command, "initack") == 0) {
		dprintf(fd, "cmd=initack\ncmd=set size=%d\ncmd=set rank=%s\ncmd=set debug=0\n", job->size, field(request, "pmiid"));
	} else if (strcmp(command, "init") == 0) {
		dprintf(fd, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
	} else if (strcmp(command, "get_maxes") == 0) {
		dprintf(fd, "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024\n");
	} else if (strcmp(command, "get_appnum") == 0) {
		dprintf(fd, "cmd=appnum appnum=0\n");
	} else if (strcmp(command, "get_universe_size") == 0) {
		dprintf(fd, "cmd=universe_size size=%d\n", job->size);
	} else if (strcmp(command, "get_my_kvsname") == 0) {
		dprintf(fd, "cmd=my_kvsname kvsname=kvs_%d\n", getpid());
	} else if (strcmp(command, "put") == 0) {
		put(field(request, "key"), field(request, "value"));
		dprintf(fd, "cmd=put_result rc=0\n");
	} else if (strcmp(command, "get") == 0) {
		get(fd, field(request, "key"));
	} else if (strcmp(command, "barrier_in") == 0) {
		enter_barrier(job, fd);
	} else if (strcmp(command, "finalize") == 0) {
		dprintf(fd, "cmd=finalize_ack\n");
	} else {
		return false;
	}
	return true;
}
