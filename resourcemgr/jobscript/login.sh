#!/bin/sh
# The part of a job script that runs setup and loads modules.
#
# shellcheck disable=SC2154,SC2034

# Adds lines for the login shell, which stops if the last of them fails.
slipway_step() {
	for slipway_line; do
		slipway_code=$slipway_code$slipway_line$slipway_nl
	done
	slipway_code=$slipway_code$slipway_nl$slipway_check$slipway_nl
}

# Hands over to the login shell, which comes back to this script at stage $1.
# What its profile prints is dropped, and what it does to PATH and the folder is undone.
# shellcheck disable=SC2016
slipway_set_up() {
	export SLIPWAY_PATH="$PATH" SLIPWAY_CWD="$PWD" SLIPWAY_SH="${BASH:-/bin/sh}" SLIPWAY_SCRIPT="$slipway_dir/job.sh"
	slipway_return='exec "$SLIPWAY_SH" "$SLIPWAY_SCRIPT" '"$1 $slipway_task"
	# Within -c, csh runs on past an exit.
	slipway_code='' slipway_check='if ($status) exec false'
	case $slipway_shell in *csh)
		slipway_setup
		exec "$slipway_shell" -c "$slipway_code$slipway_return"
		;;
	esac
	slipway_pick "$slipway_shell" || slipway_fail 127 "the shell $slipway_shell is not on this node"
	slipway_check='slipway_status=$?; [ "$slipway_status" = 0 ] || exit "$slipway_status"'
	slipway_step 'exec 1>&7 2>&8 7>&- 8>&-; PATH=$SLIPWAY_PATH:$PATH; cd "$SLIPWAY_CWD"'
	slipway_setup
	exec "$slipway_found" -l -c "$slipway_code$slipway_return" setup 7>&1 8>&2 >/dev/null 2>&1
}
