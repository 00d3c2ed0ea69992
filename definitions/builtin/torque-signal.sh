#!/bin/sh
# Sends a signal to the processes of a job on its first node, as qsig is meant to.
#
#   torque-signal.sh SIGNAL JOB EXEC_WITH_EXEC
#
# Given a job of several nodes, qsig has the other nodes end it, whatever the signal.
# Such a job gets the signal through ssh.
signal=$1 job=$2

if [ "$3" != true ]; then
	echo "a signal would end the job's login shell, and Torque would then kill the job" >&2
	exit 1
fi

# Without -t, qstat answers an array's id with everybody's jobs.
status=$(qstat -f -1 -t "$job") || exit
attribute() { printf '%s\n' "$status" | sed -n "s/^    $1 = //p" | head -n 1; }
nodes=$(attribute exec_host | tr + '\n' | sed 's,/.*,,' | uniq)
first=$(printf '%s\n' "$nodes" | head -n 1)

if [ "$nodes" = "$first" ] || [ "$(attribute job_state)" = C ]; then
	exec qsig -s "SIG$signal" "$job"
fi

# The quotes are for the node's login shell. pbs_demux is Torque's own, and carries the other nodes' output.
ssh -o BatchMode=yes -o LogLevel=ERROR "$first" sh -s "$signal" "'$job'" <<'END'
pids=
for environment in $(grep -lszxF "PBS_JOBID=$2" /proc/[0-9]*/environ); do
	process=${environment%/environ}
	grep -qsx pbs_demux "$process/comm" || pids="$pids ${process#/proc/}"
done
[ -n "$pids" ] || { echo "job $2 has no process on $(uname -n)" >&2; exit 1; }
kill -s "$1" $pids 2>/dev/null
exit 0
END
