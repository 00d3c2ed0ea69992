#!/bin/sh
# What takes more than one of Slurm's commands. ID is a job's, or ARRAY_TASK.
#
#   slurm.sh hold|release|suspend|resume ID
#   slurm.sh ranks ID

# Given a whole array, scontrol acts on the tasks that it can, prints a line for
# each outcome, and fails if some task was in another state.
control() {
	words=$(scontrol "$1" "$2" 2>&1) && return
	if [ -n "$words" ] && [ "$2" = "${2%_*}" ]; then
		words=$(printf '%s\n' "$words" |
			grep -vE '^[0-9]+_[^ ]+: (No error|Job has already finished|Job/step already completing|Job is (pending|not running|not suspended))') || return 0
	fi
	printf '%s\n' "$words" >&2
	return 1
}

# A task has an id of its own besides ARRAY_TASK, and srun takes only that.
ranks() {
	job=$(squeue --noheader --all --states=RUNNING --jobs="$1" '--Format=JobID: ,NumNodes:') || return
	# shellcheck disable=SC2086
	set -- $job
	[ $# -ge 2 ] || return 0
	exec srun --jobid="$1" --overlap --nodes="$2" --ntasks="$2" --ntasks-per-node=1 --cpus-per-task=1 \
		--gres=none --mpi=none --quiet --chdir=/ --input=none /bin/sh "$0" search
}

# Some launchers give every rank the first node's SLURMD_NODENAME.
search() {
	sh "${0%/*}/ranks.sh" "SLURM_JOB_ID=$SLURM_JOB_ID" | while read -r rank _ pid; do
		echo "$rank $SLURMD_NODENAME $pid"
	done
}

case $1 in
ranks) ranks "$2" ;;
search) search ;;
*) control "$1" "$2" ;;
esac
