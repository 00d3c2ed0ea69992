#!/bin/sh
# The part of the runtime that keeps the program's output in the job's folder.
#
# On Linux, opening /dev/stdout opens the file behind it anew, so `echo >/dev/stdout` would empty a
# log. The program therefore writes to pipes, and copier.pl adds what comes to the logs. Without
# Perl, or on a file system without named pipes, the program writes to the logs themselves.
#
# shellcheck disable=SC2154,SC2034

# The copier does this itself, unless it is killed.
slipway_remove_pipes() {
	set -- "$slipway_dir/stdout.pipe$slipway_suffix" "$slipway_dir/stderr.pipe$slipway_suffix" \
		"$slipway_dir/end.pipe$slipway_suffix"
	if [ -p "$1" ] || [ -p "$3" ]; then command -p rm -f -- "$@"; fi
}

# Leaves the pipes open on 5 and 6, and the copier's input on 4. Opening a named pipe for
# reading and writing first keeps the next open from waiting for the other end.
slipway_open_pipes() {
	set -- "$slipway_dir/stdout.pipe$slipway_suffix" "$slipway_dir/stderr.pipe$slipway_suffix" \
		"$slipway_dir/end.pipe$slipway_suffix"
	[ -x /usr/bin/perl ] || return 0
	slipway_remove_pipes
	command -p mkfifo -- "$@" 2>/dev/null || return 0
	# shellcheck disable=SC2094
	exec 5<>"$1" 7<"$1" 5>"$1" 6<>"$2" 8<"$2" 6>"$2" 4<>"$3" 3<"$3" 4>"$3"
	slipway_copy "$@" &
	slipway_copier=$!
	exec 3<&- 7<&- 8<&-
}

# The copier outlasts the program's signals, to keep its last words. With no environment, no search takes it for a rank.
slipway_copy() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU XFSZ PIPE
	exec <&3 3<&- 4>&- >/dev/null 2>&1
	set -- "$@" "${slipway_log:-$slipway_dir/stdout$slipway_suffix}" "$slipway_dir/stderr$slipway_suffix"
	[ -z "$slipway_rounds" ] || [ -z "$slipway_label" ] || set -- "$@" "$slipway_dir/round" "$slipway_round"
	exec /usr/bin/env -i /usr/bin/perl -e "$slipway_copier_code" -- "$@"
}

# Gives the program its streams.
slipway_connect() {
	if [ -n "$slipway_copier" ]; then
		exec </dev/null >&5 2>&6 4>&- 5>&- 6>&-
	else
		exec </dev/null >>"${slipway_log:-$slipway_dir/stdout$slipway_suffix}" 2>>"$slipway_dir/stderr$slipway_suffix"
	fi
	[ -z "$slipway_log" ] || exec 2>&1
}

slipway_close_pipes() {
	[ -n "$slipway_copier" ] || return 0
	exec 4>&- 5>&- 6>&-
	slipway_woken=1
	while [ -n "$slipway_woken" ]; do
		slipway_woken=
		wait "$slipway_copier"
		[ $? != 1 ] || slipway_lost=1
	done
	slipway_copier=''
	slipway_remove_pipes
	[ -z "$slipway_lost" ] || slipway_record fault diskFull
} 2>/dev/null
