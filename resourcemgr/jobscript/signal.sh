#!/bin/sh
# Runs on one node, and sends a signal to a job's ranks there and to all that they have started.
#
#   signal.sh SIGNAL MARK RANKS_FOLDER PID...
#
# It prints "sent" once it has. A rank that has ended is passed over.
signal=$1 mark=$2 ranks=$3
shift 3
table=$(ps -A -o pid= -o ppid=) || exit

# A pid may be another process's by now. A rank has the job's mark, or else the job's script for its parent.
own=''
for pid; do
	if tr '\0' '\n' <"/proc/$pid/environ" | grep -qxF "SLIPWAY_JOB=$mark" ||
		ps -ww -o args= -p "$(ps -o ppid= -p "$pid" | tr -d ' ')" | grep -qF "/${mark%@*}/job.sh"; then
		own="$own $pid"
	fi
done 2>/dev/null

family=$(printf '%s\n' "$table" | awk -v own="$own" '
	{ children[$2] = children[$2] " " $1 }
	function show(list,   pids, count, i) {
		count = split(list, pids, " ")
		for (i = 1; i <= count; i++) { print pids[i]; show(children[pids[i]]) }
	}
	END { show(own) }')

# The job script looks for this file, since a job that was told to stop has not completed.
[ "$signal" != TERM ] || [ -z "$family" ] || (umask 077 && true >"$ranks/stopped")
# shellcheck disable=SC2086
[ -z "$family" ] || kill -s "$signal" $family 2>/dev/null
echo sent
