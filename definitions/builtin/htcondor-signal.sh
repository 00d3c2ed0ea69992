#!/bin/sh
# Asks htcondor-run.sh, on the job's node, to send a signal. It does so within about a second.
#
#   htcondor-signal.sh SIGNAL FOLDER TASK|all
signal=$1 requests=$2/htcondor.signals asked=''
if [ "$3" = all ]; then set -- "$requests"*; else set -- "$requests.$3"; fi
for file; do
	[ -f "$file" ] || continue
	echo "$signal" >>"$file" || exit
	asked=1
done
[ -n "$asked" ] || { echo 'the job is not running' >&2; exit 1; }
