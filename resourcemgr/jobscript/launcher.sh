#!/bin/sh
# The part of a job script that starts ranks, and tags their output.
#
# shellcheck disable=SC2154,SC2034

# Launchers mangle arguments, so each starts this script and the rank takes them from here.
slipway_share() {
	command -p mkdir -p -m 700 -- "$slipway_ranks"
	[ -n "$slipway_hostfile" ] || return 0
	export SLIPWAY_HOSTFILE="$slipway_dir/hosts$slipway_suffix"
	(umask 077 && slipway_hosts >"$SLIPWAY_HOSTFILE") || exit
}

# Keeps a variable that a path needs, and that only the job has, for ranks that start through ssh.
slipway_carry() {
	(umask 077 && printf '%s\n' "$2" >"$slipway_ranks/variable.$1")
}

slipway_collect() {
	for slipway_file in "$slipway_ranks"/variable.*; do
		[ -f "$slipway_file" ] && IFS= read -r slipway_line <"$slipway_file" && export "${slipway_file##*.}=$slipway_line"
	done
}

slipway_rank() {
	slipway_identify_rank
	slipway_umask=$(umask)
	umask 077
	slipway_name_node
	printf '%s %s\n' "$slipway_node" "$$" >"$slipway_ranks/$slipway_rank"
	umask "$slipway_umask"
	slipway_program
}

slipway_tag() {
	trap '' HUP INT QUIT TERM USR1 USR2
	# Sites export this to log out idle users, and bash's read obeys it.
	unset TMOUT
	while IFS= read -r slipway_line || [ -n "$slipway_line" ]; do
		printf '[%s] %s\n' "$slipway_rank" "$slipway_line"
	done <"$1"
	command -p rm -f -- "$1"
}

# Named pipes, unlike a pipeline, leave the program its pid and exit status.
slipway_label() {
	slipway_pipe=$slipway_ranks/$slipway_rank
	command -p rm -f -- "$slipway_pipe.out" "$slipway_pipe.err"
	command -p mkfifo -m 600 -- "$slipway_pipe.out" "$slipway_pipe.err" || exit
	(
		slipway_tag "$slipway_pipe.out" &
		slipway_tag "$slipway_pipe.err" >&2 &
	)
	exec >"$slipway_pipe.out" 2>"$slipway_pipe.err"
	export PYTHONUNBUFFERED=1 GFORTRAN_UNBUFFERED_PRECONNECTED=y
}

# Gives the last tagged lines up to two seconds to arrive.
slipway_drain() {
	slipway_rest=100
	while set -- "$slipway_ranks"/*.[oe][ur][tr] && [ -p "$1" ] && [ $((slipway_rest -= 1)) -gt 0 ]; do
		command -p sleep 0.02
	done
}
