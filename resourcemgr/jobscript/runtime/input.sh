#!/bin/sh
# The part of the runtime that brings the file in stdin to the ranks. They open it themselves, because launchers
# forward it badly: Hydra gives up on a large one, and srun waits for ranks that never read theirs.
#
# shellcheck disable=SC2154,SC2034

# slipway_name_input FILE runs on the job's first node, in place of opening the file.
slipway_name_input() {
	case $1 in
	/*) export SLIPWAY_STDIN="$1" ;;
	*) export SLIPWAY_STDIN="$PWD/$1" ;;
	esac
}

# The launcher's options may keep the environment from the ranks.
slipway_name_readers() {
	export SLIPWAY_STDIN_READERS="$1"
	slipway_carry SLIPWAY_STDIN_READERS "$1" || exit
}

# These two are for a launcher's slipway_launcher_start. A named pipe can have only one reader.
slipway_give_input_to_all() {
	[ ! -f "${SLIPWAY_STDIN-}" ] || slipway_name_readers all
}

slipway_leave_input_to_launcher() {
	[ -n "${SLIPWAY_STDIN-}" ] || return 0
	exec <"$SLIPWAY_STDIN"
	slipway_name_readers launcher
}

# Runs in each rank. Those without input get its end, where Hydra would leave them waiting for ever.
slipway_open_input() {
	[ -z "$slipway_terminal" ] || return 0
	case ${SLIPWAY_STDIN_READERS-}:$slipway_rank:${SLIPWAY_STDIN-} in
	launcher:*) ;;
	:0:?* | all:*)
		[ -r "$SLIPWAY_STDIN" ] || slipway_fail 1 "cannot read the input file $SLIPWAY_STDIN on $slipway_node"
		exec <"$SLIPWAY_STDIN"
		;;
	*) exec </dev/null ;;
	esac
	unset SLIPWAY_STDIN SLIPWAY_STDIN_READERS
}
