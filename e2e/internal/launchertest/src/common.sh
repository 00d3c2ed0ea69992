#!/bin/sh
# What the stand-ins share. They read this file, and Hydra runs it as each rank:
#
#   common.sh rank VARIABLE CORES COMMAND...    puts the rank in VARIABLE, and binds it to CORES cores, or none for 0

cores_per_node=4

refuse() {
	echo "${0##*/}: $1" >&2
	exit 1
}

need_count() {
	case $2 in '' | 0* | *[!0-9]*) refuse "invalid value '$2' for $1" ;; esac
}

need_room() {
	[ "$1" -le "$cores_per_node" ] || refuse "$1 cores are more than a node has"
}

# start HOSTS RANKS RANKS_PER_NODE VARIABLE CORES COMMAND... takes a host on each line of HOSTS.
start() {
	hosts=$(echo "$1" | paste -s -d , -) ranks=$2 per_node=$3
	shift 3
	[ $# -gt 2 ] || refuse "no program is given"
	exec mpiexec.mpich -hosts "$hosts" -n "$ranks" -ppn "$per_node" "${0%/*}/common.sh" rank "$@"
}

if [ "${0##*/}" = common.sh ]; then
	export "$2=$PMI_RANK"
	cores=$3
	shift 3
	[ "$cores" != 0 ] || exec "$@"
	cpus=$(awk -v first="$((MPI_LOCALRANKID * cores))" -v cores="$cores" '$1 == "Cpus_allowed_list:" {
		spans = split($2, span, ",")
		for (i = 1; i <= spans; i++) {
			ends = split(span[i], end, "-")
			for (cpu = end[1] + 0; cpu <= end[ends] + 0; cpu++) allowed[count++] = cpu
		}
		for (i = 0; i < cores; i++) printf "%s%d", (i ? "," : ""), allowed[(first + i) % count]
	}' /proc/self/status)
	exec taskset -c "$cpus" "$@"
fi
