#!/bin/sh
# The first process of an HTCondor job. It starts in the job's folder, runs the job script, and brings it signals.
#
#   htcondor-run.sh CLUSTER [TASK]
#
# HTCondor ends a job with a TERM for this process alone, and has no command that sends another signal. So each line
# that htcondor-signal.sh adds to the file htcondor.signals[.TASK] names one.
export slipway_condor_id="$1" slipway_condor_task="${2-}"
_requests=htcondor.signals${2:+.$2}
(umask 077 && : >"$_requests") || exit 125

# Signals the job script and all that it has started. A launcher passes the signal on to ranks in other process groups.
send() {
	# shellcheck disable=SC2046
	kill -s "$1" $(ps -A -o pid= -o ppid= -o pgid= | awk -v job="$_job" '
		{ parent[$1] = $2; group[$1] = $3 }
		END {
			for (pid in group) {
				for (up = pid; up != job && up in parent; up = parent[up]) {}
				if (up == job && group[pid] == group[job]) print pid
			}
		}')
} 2>/dev/null

# The file is opened anew each time, which makes NFS look for changes.
watch() {
	_sent=0
	while sleep 1; do
		_line=0
		while read -r _signal; do
			[ $((_line += 1)) -le $_sent ] || { send "$_signal"; _sent=$_line; }
		done <"$_requests"
	done
}

# A shell has what it starts in the background ignore INT and QUIT. GNU env 8.31 and later can undo that.
read -r _first <job.sh || exit 125
set -- "${_first#??}" "$PWD/job.sh"
! env --default-signal=INT true 2>/dev/null || set -- env --default-signal=INT,QUIT "$@"
"$@" &
_job=$!
trap 'send TERM; _woken=1' TERM
watch &
_watcher=$!

_woken=1
while [ -n "$_woken" ]; do
	_woken=''
	wait "$_job"
	_status=$?
done
kill "$_watcher"
rm -f "$_requests"
exit "$_status"
