#!/bin/sh
# Ends the ranks that a user's script starts with mpirun_rsh, once that script has gone. Torque kills
# the launcher before it has ended those on other nodes, and does not know of them itself.
#
#   mpirun_rsh-guard.sh start JOB_FOLDER     from the process that becomes the script
#
# That leaves a guard on each other node. Every second it reads the pids of the job's launchers, and its input ends with
# the script. Ranks have none of the job's variables, but they do have their launcher's host and pid.

quote() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

# Prints the pids of all that the launchers on the host $1, with the pids $2, have started here.
started_by() {
	for launcher in $2; do
		printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lsxzFZ "MPISPAWN_MPIRUN_ID=$launcher" |
			xargs -0 -r grep -lsxzF "MPISPAWN_MPIRUN_HOST=$1" | cut -d / -f 3
	done
}

# mark FOLDER NUMBER remote|ended writes to a node's own page of the file that all guards share.
mark() (
	umask 077
	printf '@%s %-6s\n' "$2" "$3" | dd of="$1/watchers" bs="$(getconf PAGESIZE)" seek="$2" conv=notrunc 2>/dev/null
)

# Slipway waits for the mark to change. Ranks have two seconds from TERM to KILL, as mpispawn gives them.
# shellcheck disable=SC2086
guard() {
	trap '' HUP PIPE
	mark "$2" "$3" remote
	launchers='' silent=0
	while read -r running; do
		[ -z "$running" ] || launchers=$running silent=0
		# A launcher may die some time before its script. Much later, its pid may be another job's.
		[ $((silent += 1)) -le 120 ] || launchers=''
	done
	pauses=0
	while pids=$(started_by "$1" "$launchers") && [ -n "$pids" ] && [ $((pauses += 1)) -le 30 ]; do
		[ "$pauses" != 1 ] || kill -s TERM $pids
		[ "$pauses" -le 10 ] || kill -s KILL $pids
		sleep 0.2
	done
	mark "$2" "$3" ended
}

# Only the script's end may end the input: it can outlive any of these signals.
# shellcheck disable=SC2029
post() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU
	while kill -0 "$script"; do
		pgrep -d ' ' -s 0 -x mpirun_rsh || echo
		sleep 1
	done |
		ssh -o BatchMode=yes "$1" sh "$(quote "$0")" guard "$(uname -n)" "$(quote "$ranks")" "$2"
}

case $1 in
guard) guard "$2" "$3" "$4" ;;
start)
	script=$PPID ranks=$2/ranks${SLIPWAY_TASK:+.$SLIPWAY_TASK}
	# Without it, no search takes the commands here for the job's.
	unset PBS_JOBID
	(umask 077 && mkdir -p -- "$ranks" && true >"$ranks/watchers")
	number=0
	# shellcheck disable=SC2013
	for node in $(awk '!seen[$0]++ && NR > 1' "$PBS_NODEFILE"); do
		number=$((number + 1))
		post "$node" "$number" </dev/null >/dev/null 2>&1 &
	done
	;;
esac
