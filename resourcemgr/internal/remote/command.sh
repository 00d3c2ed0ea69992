#!/bin/sh
# The functions that start a program.

slipway_enter() {
	for slipway_dir; do
		cd "$slipway_dir" 2>/dev/null && return
	done
	return 0
}

# Given a path, dash's "command -v" accepts any file or folder.
slipway_has() {
	case $1 in
	*/*) [ -f "$1" ] && [ -x "$1" ] ;;
	*) command -v "$1" >/dev/null ;;
	esac
}

slipway_need() {
	slipway_has "$1" || { printf slipway-not-installed >&2 && exit 127; }
}

# Prints those of the programs that are missing.
slipway_lacks() {
	for slipway_name; do
		slipway_has "$slipway_name" || printf '%s\0' "$slipway_name"
	done
}

slipway_input() {
	[ -r "$1" ] || { printf slipway-no-input >&2 && exit 126; }
	exec <"$1"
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
