#!/bin/sh
# What takes more than one of Slurm's commands. ID is a job's, or ARRAY_TASK.
#
#   slurm.sh hold|release|suspend|resume ID
#   slurm.sh signal ID NAME
#   slurm.sh ranks ID
#   slurm.sh enter ID NODE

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

# With SLURM_CLUSTERS set, squeue may name the cluster first.
list() {
	lines=$(squeue --noheader --all --federation "$@") || return
	printf '%s\n' "$lines" | sed '/^CLUSTER: /d'
}

# list_if STATES ID COLUMNS is list for a job that shows one of the states, given as A|B. squeue's own --states=RUNNING
# passes over a running job that has any flag, such as SIGNALING, or one that is never shown.
list_if() {
	lines=$(list --jobs="$2" --states=all "--Format=State: ,$3") || return
	printf '%s\n' "$lines" | sed -nE "s/^($1) +//p"
}

# What Slurm may show for a job that runs, and so can start a step; and for one that waits.
running='RUNNING|SIGNALING|RESIZING|STOPPED'
pending='PENDING|REQUEUED|REQUEUE_FED|REQUEUE_HOLD|RESV_DEL_HOLD|SPECIAL_EXIT'

# Without --full only the steps get the signal, and a serial program is in none.
signal() {
	ids=$(list_if "$running|SUSPENDED" "$1" JobArrayID:) || return
	if [ -z "$ids" ]; then
		echo "job $1 is no longer running" >&2
		return 1
	fi
	waiting=$(list_if "$pending" "${1%_*}" JobID:) || return
	# shellcheck disable=SC2086
	[ -n "$waiting" ] || exec scancel --full --signal="$2" $ids
	status=0
	for id in $ids; do
		signal_once "$id" "$2" || status=$?
	done
	return "$status"
}

# While an array has tasks that wait, Slurm signals a task that runs and yet has scancel
# try again for over a minute, with a further signal each time. So scancel is ended,
# and given one task only, since it might not have come to the others by then.
signal_once() {
	{
		sh -c 'echo $$; exec "$@"' sh scancel --verbose --full --signal="$2" "$1"
		echo "status $?"
	} 2>&1 | {
		read -r pid
		while IFS= read -r line; do
			case $line in
			*'transitional state, retrying'*) kill "$pid" && exit ;;
			'status '*) exit "${line#* }" ;;
			'scancel: Signal '* | 'scancel: Terminating '* | 'scancel: '*' loaded'*) ;;
			*) printf '%s\n' "$line" >&2 ;;
			esac
		done
	}
}

# A task has an id of its own besides ARRAY_TASK, and srun takes only that.
# Without SLURM_JOB_ID, the search finds neither itself nor another search.
ranks() {
	job=$(list_if "$running" "$1" 'JobID: ,NumNodes:') || return
	# shellcheck disable=SC2086
	set -- $job
	[ $# -ge 2 ] || return 0
	exec srun --jobid="$1" --overlap --nodes="$2" --ntasks="$2" --ntasks-per-node=1 --cpus-per-task=1 \
		--gres=none --mpi=none --quiet --chdir=/ --input=none /usr/bin/env SLURM_JOB_ID= /bin/sh "$0" search "$1"
}

# Without SLURM_PROCID, a search for ranks does not take the shell for one.
enter() {
	job=$(list_if "$running" "$1" JobID:) || return
	if [ -z "$job" ]; then
		echo "job $1 is no longer running" >&2
		return 1
	fi
	exec srun --jobid="${job%% *}" --overlap --nodes=1 --ntasks=1 --nodelist="$2" --cpus-per-task=1 --cpu-bind=none \
		--gres=none --mpi=none --quiet --chdir=/ /usr/bin/env -u SLURM_PROCID /bin/sh -s
}

# Slurm's name for a node may not be its host name.
search() {
	sh "${0%/*}/ranks.sh" "SLURM_JOB_ID=$1" | while read -r rank _ rest; do
		printf '%s %s %s\n' "$rank" "$SLURMD_NODENAME" "$rest"
	done
}

case $1 in
signal) signal "$2" "$3" ;;
ranks) ranks "$2" ;;
enter) enter "$2" "$3" ;;
search) search "$2" ;;
*) control "$1" "$2" ;;
esac
