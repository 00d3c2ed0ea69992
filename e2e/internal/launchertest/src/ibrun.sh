#!/bin/sh
# ibrun. It runs only in a Slurm job, whose tasks it starts with the launcher that an MPI's module has named in
# TACC_MPI_GETMODE: Intel's own Hydra or mpirun_rsh, from PATH. It takes any unknown option for the program.
# shellcheck source=/dev/null
. "${0%/*}/common.sh"

say() { [ "${IBRUN_QUIET-}" = 1 ] || echo "TACC:  $1"; }

[ -n "${SLURM_JOB_ID-}" ] || refuse 'it must run on a compute node'
ranks=$SLURM_NPROCS
case ${1-} in -n | -np)
	need_count "$1" "$2"
	[ "$2" -le "$ranks" ] || refuse "only $ranks tasks are available"
	ranks=$2
	shift 2
	;;
esac
hostfile=$(mktemp)
trap 'rm -f "$hostfile"' EXIT
scontrol show hostnames "$SLURM_JOB_NODELIST" | for run in $(echo "$SLURM_TASKS_PER_NODE" | tr , ' '); do
	case $run in *x*) nodes=${run#*x} ;; *) nodes=1 ;; esac
	for _ in $(seq "${nodes%)}"); do
		read -r host
		seq "${run%(*}" | sed "s/.*/$host/"
	done
done >"$hostfile"

say "Starting up job $SLURM_JOB_ID"
case ${TACC_MPI_GETMODE-} in
impi_hydra) mpiexec.hydra -bootstrap ssh -np "$ranks" -machinefile "$hostfile" "$@" ;;
mvapich2_ssh) mpirun_rsh -export -np "$ranks" -hostfile "$hostfile" "$@" ;;
*) refuse 'the MPI stack is not known' ;;
esac || exit
say 'Shutdown complete. Exiting.'
