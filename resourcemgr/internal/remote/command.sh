#!/bin/sh
# The functions that start a program.

slipway_enter() {
	for slipway_dir; do
		cd "$slipway_dir" 2>/dev/null && return
	done
	return 0
}

slipway_need() {
	command -v "$1" >/dev/null || exit 3
}

# The last line of the errors is the exit code. Only the shell's own report tells a
# signal from a code above 128, which schedulers do use.
slipway_run() {
	{ slipway_end=$(
		{
			(exec "$@" >&3 2>&4 3>&- 4>&-)
			echo $?
		} 2>&1
	); } 3>&1 4>&2
	case $slipway_end in *[!0-9]*) exit 4 ;; esac
	printf '\n%s' "$slipway_end" >&2
}

# Prints the pid of a program in a session of its own. The second setsid forks, as
# it finds itself a leader; with & the program would ignore INT and QUIT.
slipway_detach() {
	# shellcheck disable=SC2016
	set -- /bin/sh -c 'echo $$ && exec "$@" >/dev/null 2>&1' sh "$@"
	! command -v setsid >/dev/null || exec setsid setsid "$@"
	set -m
	"$@" &
}
