#!/bin/sh
# The functions that start a program.

slipway_enter() {
	for slipway_dir; do
		cd "$slipway_dir" 2>/dev/null && return
	done
	return 0
}

slipway_need() {
	command -v "$1" >/dev/null || { printf slipway-not-installed >&2 && exit 127; }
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
