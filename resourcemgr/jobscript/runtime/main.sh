#!/bin/sh
# The last part of the runtime, which the job script calls.
#
#   job.sh                     the scheduler starts the job
#   job.sh batch COPY ...      the scheduler starts a user's script, whose first command leads here
#   job.sh script TASK APPEND  supervisor.pl starts that script
#   job.sh ended TASK ...      it has ended; the rest is its status, the number of its signal, and whether it was stopped
#   job.sh program [TASK]      the login shell comes back from setup
#   job.sh rank [TASK]         the MPI launcher starts a rank; after slipway_unblock, the word is unblocked
#   job.sh remote [TASK]       the login shell comes back from the setup of a rank
#   job.sh visit               Slipway runs a command on a node; several nodes may, so nothing is claimed
#   job.sh discard|restore ... see slipway_settle_outputs
#
# shellcheck disable=SC2154,SC2034

slipway_main() {
	slipway_rank=0 slipway_pid=$$ slipway_task=${2-} slipway_skipped=''
	if [ -z "$slipway_shell" ]; then
		slipway_pick bash /bin/bash || slipway_found=/bin/sh
		slipway_shell=$slipway_found
	fi
	slipway_locate
	case ${1-} in
	batch)
		shift
		slipway_start_batch "$@"
		;;
	script)
		slipway_append=$3 slipway_umask=$(umask)
		slipway_prepare
		;;
	ended)
		slipway_signal=''
		[ "$4" = 0 ] || slipway_signal=$(kill -l "$4")
		slipway_end_batch "$3" "$slipway_signal" "$5"
		;;
	program) slipway_take_steps first-node 'cd streams setup' ;;
	rank | unblocked)
		[ "$1" = unblocked ] || slipway_unblock
		slipway_launcher_rank
		if [ "${SLIPWAY_JOB-}" = "$slipway_mark" ]; then
			slipway_take_steps rank 'export cd streams setup once move'
		else
			# A launcher that goes through ssh may bring neither the environment nor the folder.
			slipway_collect
			slipway_take_steps rank 'streams once'
		fi
		;;
	remote) slipway_take_steps rank 'cd streams setup once' ;;
	visit) slipway_take_steps first-node '' ;;
	discard | restore) "slipway_$1" "$3" "$4" "$5" "$6" ;;
	*) slipway_supervise ;;
	esac
}
