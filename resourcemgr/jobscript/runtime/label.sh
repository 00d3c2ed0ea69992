#!/bin/sh
# The part of the runtime that puts the rank before each line of output.
#
# shellcheck disable=SC2154,SC2034

# No POSIX utility passes on each line at once and keeps NUL bytes, so Perl does it where the
# node has one. With no environment it reads no settings, and no search takes it for a rank.
slipway_tag() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU
	# Sites export this to log out idle users, and bash's read obeys it.
	unset TMOUT
	if [ -x /usr/bin/perl ]; then
		# shellcheck disable=SC2016
		/usr/bin/env -i /usr/bin/perl -e '$| = 1; while (<STDIN>) { chomp; print "[$ARGV[0]] $_\n" }' "$slipway_rank"
	else
		while IFS= read -r slipway_line || [ -n "$slipway_line" ]; do
			printf '[%s] %s\n' "$slipway_rank" "$slipway_line"
		done
	fi <"$1"
	command -p rm -f -- "$1"
}

# Named pipes, unlike a pipeline, leave the program its pid and exit status.
slipway_label() {
	slipway_pipe=$slipway_ranks/$slipway_rank
	[ -d "$slipway_ranks" ] || command -p mkdir -m 700 -- "$slipway_ranks"
	command -p rm -f -- "$slipway_pipe.out" "$slipway_pipe.err"
	command -p mkfifo -m 600 -- "$slipway_pipe.out" "$slipway_pipe.err" || exit
	(
		slipway_tag "$slipway_pipe.out" &
		slipway_tag "$slipway_pipe.err" >&2 &
	)
	exec >"$slipway_pipe.out" 2>"$slipway_pipe.err"
	export PYTHONUNBUFFERED=1 GFORTRAN_UNBUFFERED_PRECONNECTED=y
}

# Gives the last lines of a rank, or of all for '*', up to two seconds to arrive.
slipway_await_labels() {
	slipway_rest=100 slipway_name=$1
	# shellcheck disable=SC2086
	while set -- "$slipway_ranks"/$slipway_name.[oe][ur][tr] && [ -p "$1" ] && [ $((slipway_rest -= 1)) -gt 0 ]; do
		command -p sleep 0.02
	done
}
