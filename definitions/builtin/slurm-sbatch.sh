#!/bin/sh
# The sbatch of a job within an allocation. It keeps from the new job what holds srun to this job's share: sbatch would
# take the file of hosts for a list of required nodes, and the new job's own srun would inherit the rest.
#
#   slurm-sbatch.sh FOLDER ARGUMENT...
#
# FOLDER is the entry of PATH that has led here.
own=$1 rest=$PATH: kept=''
shift
while [ -n "$rest" ]; do
	[ "${rest%%:*}" = "$own" ] || kept=$kept:${rest%%:*}
	rest=${rest#*:}
done
PATH=${kept#:}

case ${SLURM_HOSTFILE-} in */keeper.hosts*) unset SLURM_HOSTFILE ;; esac
case ${SLURM_TASK_PROLOG-} in */keeper.prolog*) unset SLURM_TASK_PROLOG ;; esac
unset SLURM_OVERLAP SLURM_MEM_PER_NODE
exec sbatch "$@"
