#!/bin/sh
# Sends a signal to the processes of a job on its first node, as qsig is meant to.
#
#   pbs-signal.sh SIGNAL JOB
#
# A script runs as a child of the user's login shell. That shell dies of qsig, and PBS then kills
# the job. So unless the signal is one that ends jobs, a script gets it through ssh.
signal=$1 job=$2

case $signal in TERM | KILL) exec qsig -s "SIG$signal" "$job" ;; esac
status=$(qstat -f -t "$job") || exit
running=$(printf '%s\n' "$status" | awk '
	/^Job Id: / { id = $3; state = "" }
	/^    job_state = / { state = $3 }
	/^    exec_host = / && state == "R" { sub("/.*", "", $3); found = found id " " $3 "\n" }
	/^    executable = / { is_program = 1 }
	END { if (!is_program) printf "%s", found }')
[ -n "$running" ] || exec qsig -s "SIG$signal" "$job"

# The quotes are for the node's login shell. The job's own leads its session, and pbs_demux is a part of PBS.
printf '%s\n' "$running" | while read -r id node; do
	ssh -o BatchMode=yes -o LogLevel=ERROR "$node" sh -s "$signal" "'$id'" <<'END' || exit
pids=
for environment in $(grep -lszxF "PBS_JOBID=$2" /proc/[0-9]*/environ); do
	process=${environment%/environ}
	pid=${process#/proc/}
	grep -qsE "^$pid \((pbs_demux\)|.*\) . [0-9]+ [0-9]+ $pid )" "$process/stat" || pids="$pids $pid"
done
[ -n "$pids" ] || { echo "job $2 has no process on $(uname -n)" >&2; exit 1; }
kill -s "$1" $pids 2>/dev/null
exit 0
END
done
