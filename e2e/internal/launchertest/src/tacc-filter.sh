#!/bin/sh
# TACC's filter of submissions, in the place of sbatch, salloc and srun. It prints on standard output, and on a login
# node it takes a step in a running job for a new job.
real=/usr/bin/${0##*/}
case " $* " in *' --version '* | *' --mpi=list '*) exec "$real" "$@" ;; esac
[ -z "${SLURMD_NODENAME-}" ] || [ "${0##*/}" != srun ] || exec "$real" "$@"

options=" $* "
[ -z "${SBATCH_PARTITION-}" ] || options="$options--partition=$SBATCH_PARTITION "
for word; do
	[ "${0##*/}" != sbatch ] || [ ! -f "$word" ] || options="$options$(sed -n 's/^#SBATCH//p' "$word" | tr '\r\n' '  ') "
done

refuse() {
	echo "--> Submission error: $1"
	exit 1
}

rule=-----------------------------------------------------------------
printf '\n%s\n          Welcome to the Vista Supercomputer\n%s\n\nNo reservation for this job\n' $rule $rule
echo '--> Verifying valid submit host (login1)...OK'
case $options in *' -p'* | *' --partition'*) ;; *) refuse 'all jobs must have a queue name specified with "-p"' ;; esac
case $options in *' -N'* | *' --nodes'*) ;; *) refuse 'please define total node count with the "-N" option' ;; esac
case $options in *' -t'* | *' --time'*) ;; *) refuse 'all jobs must have a maximum runlimit defined with "-t"' ;; esac
case $options in *' --mem'* | *' --gres'* | *' --gpus'*) refuse 'this option is not supported' ;; esac
echo '--> Checking available allocation (ASC00000)...OK'
echo '--> Quotas are not currently enabled for filesystem /home1/00000/ada...OK'
exec "$real" "$@"
