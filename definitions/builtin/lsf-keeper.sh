#!/bin/sh
# The keeper's hooks for LSF. It follows agents.sh.
#
# shellcheck disable=SC2154

# LSB_MCPU_HOSTS is "HOST SLOTS HOST SLOTS ...".
slipway_nodes() {
	echo "$LSB_MCPU_HOSTS" | awk '{ for (i = 1; i < NF; i += 2) print $i, $(i + 1) }'
}

# The line after RUNLIMIT is such as " 90.0 min of n1". Other limits may stand beside it, each under its own name.
slipway_end_time() {
	LSB_NTRIES=1 bjobs -l "$LSB_JOBID" | awk -v now="$(date +%s)" '
		column { $0 = substr($0, column); if ($2 == "min") printf "%d\n", now + 60 * $1; exit }
		/^( +[A-Z]+LIMIT)+ *$/ { column = index($0, " RUNLIMIT") }'
}

# Both commands bring the job's environment. OpenLava has only lsrun, whose task is no part of the job.
slipway_start_agent() (
	PATH=$PATH${LSF_BINDIR:+:$LSF_BINDIR}
	slipway_node=$1
	shift
	set -- "$@" /bin/sh "$slipway_files/agent.sh"
	! command -v blaunch >/dev/null || exec blaunch -n "$slipway_node" "exec $(slipway_quote "$@")"
	slipway_lsrun -m "$slipway_node" "$@"
)

# Keeps lsrun out of the job, whose signals it must not get: it would die before the keeper has ended its jobs, and its
# helper nios takes the USR2 of the time limit for Ctrl-Z, and stops the whole job. It ends with the keeper instead.
# shellcheck disable=SC2016
slipway_lsrun() {
	(setsid /bin/sh -c '
		lsrun "$@" &
		while kill -0 $! 2>/dev/null; do
			kill -0 "$0" || kill -s KILL -- -$$
			sleep 1
		done' $$ "$@" 2>&1 &) | cat
}

slipway_narrow() {
	LSB_MCPU_HOSTS=$(awk '{ printf "%s %s ", $1, $3 }' "$slipway_share")
	LSB_DJOB_NUMPROC=$(awk 'END { print NR }' "$slipway_cores")
	export LSB_MCPU_HOSTS LSB_DJOB_NUMPROC LSB_DJOB_HOSTFILE="$slipway_cores" LSB_DJOB_RANKFILE="$slipway_cores"
	# LSF leaves this one out of a large job. The two files would tell an MPI of all the allocation's cores.
	[ -z "${LSB_HOSTS-}" ] || LSB_HOSTS=$(paste -s -d ' ' "$slipway_cores")
	unset LSB_AFFINITY_HOSTFILE LSB_RANK_HOSTFILE
	slipway_lend_agents
}
