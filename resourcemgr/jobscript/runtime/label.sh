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
}

# Named pipes, unlike a pipeline, leave the program its pid and exit status. Their names start with $slipway_pipe.
slipway_make_label_pipes() {
	command -p mkfifo -m 600 -- "$slipway_pipe.out" "$slipway_pipe.err"
}

slipway_remove_label_pipes() {
	command -p rm -f -- "$slipway_pipe.out" "$slipway_pipe.err"
}

# Labels a program that has no launcher. Each pipe goes when its last line has.
slipway_label_program() {
	slipway_pipe=$slipway_ranks/0
	[ -d "$slipway_ranks" ] || command -p mkdir -m 700 -- "$slipway_ranks"
	slipway_remove_label_pipes
	slipway_make_label_pipes || exit
	(
		{ slipway_tag "$slipway_pipe.out"; command -p rm -f -- "$slipway_pipe.out"; } &
		{ slipway_tag "$slipway_pipe.err"; command -p rm -f -- "$slipway_pipe.err"; } >&2 &
	)
	exec >"$slipway_pipe.out" 2>"$slipway_pipe.err"
}

# Gives the last lines of that program up to two seconds to arrive.
slipway_await_labels() {
	slipway_rest=100
	while set -- "$slipway_ranks"/0.[oe][ur][tr] && [ -p "$1" ] && [ $((slipway_rest -= 1)) -gt 0 ]; do
		command -p sleep 0.02
	done
}

# A rank's pipes are on its own node if any folder there takes them, and have names only until they are open.
slipway_label_rank() {
	slipway_taggers=''
	for slipway_place in /dev/shm /tmp "${TMPDIR:-/tmp}" "$slipway_ranks"; do
		slipway_pipe=$slipway_place/slipway.${slipway_mark##*.}.$slipway_rank.$$
		if slipway_make_label_pipes 2>/dev/null; then
			slipway_tag "$slipway_pipe.out" &
			slipway_taggers=$!
			slipway_tag "$slipway_pipe.err" >&2 &
			slipway_taggers="$slipway_taggers $!"
			return
		fi
		slipway_remove_label_pipes 2>/dev/null
	done
	slipway_fail 125 "labelOutput needs a folder that takes named pipes on $slipway_node, such as /tmp"
}

slipway_connect_labels() {
	exec >"$slipway_pipe.out" 2>"$slipway_pipe.err"
	slipway_remove_label_pipes
}

# Gives the last lines of a rank up to two seconds to arrive.
slipway_await_rank_labels() {
	# If the rank has ended before it opened the pipes, the taggers still wait for that.
	if [ -p "$slipway_pipe.err" ]; then
		true 1<>"$slipway_pipe.out" 2<>"$slipway_pipe.err"
		slipway_remove_label_pipes
	fi
	slipway_rest=100
	for slipway_tagger in $slipway_taggers; do
		while kill -s 0 "$slipway_tagger" && [ $((slipway_rest -= 1)) -gt 0 ]; do
			command -p sleep 0.02
		done
	done
} 2>/dev/null
