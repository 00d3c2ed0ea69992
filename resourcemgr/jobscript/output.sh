#!/bin/sh
# The part of a job script that keeps the program's output.
#
# On Linux, opening /dev/stdout opens the file behind it anew, so `echo >/dev/stdout` would empty
# a log. The program therefore writes to named pipes, and a copier adds what comes to each log.
# On a file system without named pipes, it writes to the logs themselves.
#
# shellcheck disable=SC2154,SC2034

# slipway_copy STREAM reads from 7. It outlasts the program's signals, to keep its last words. While the
# log cannot be written it reads on, since a broken pipe would kill the program, and then fails.
slipway_copy() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU XFSZ
	exec <&7 5>&- 6>&- 7<&- >/dev/null 2>&1
	slipway_log=$slipway_dir/$1$slipway_suffix slipway_copied=0
	[ -z "$slipway_redirects" ] || slipway_await_log "$1" || return 0
	while command -p cat; [ $? = 1 ]; do slipway_copied=1; done >>"$slipway_log" || slipway_copied=1
	[ "$slipway_copied" = 0 ] || command -p cat >/dev/null
	return "$slipway_copied"
}

# The supervisor holds the pipes open on 5 and 6, so that opening one never waits for the other end.
slipway_open_pipes() {
	slipway_out_copier='' slipway_err_copier=''
	set -- "$slipway_dir/stdout.pipe$slipway_suffix" "$slipway_dir/stderr.pipe$slipway_suffix"
	[ ! -p "$1" ] || command -p rm -f -- "$@"
	command -p mkfifo -- "$@" 2>/dev/null || return 0
	exec 5<>"$1" 6<>"$2"
	{ slipway_copy stdout & } 7<"$1"
	slipway_out_copier=$!
	{ slipway_copy stderr & } 7<"$2"
	slipway_err_copier=$!
}

# Gives the program its streams. Output that is meant for a named file waits in the job's own.
slipway_connect() {
	slipway_pipe=.pipe
	[ -n "$slipway_out_copier" ] && [ -z "$slipway_redirects" ] || slipway_pipe=''
	exec </dev/null >>"$slipway_dir/stdout$slipway_pipe$slipway_suffix" 2>>"$slipway_dir/stderr$slipway_pipe$slipway_suffix"
}

slipway_copying() {
	kill -s 0 "$slipway_out_copier" || kill -s 0 "$slipway_err_copier"
} 2>/dev/null

# Succeeds unless /proc shows that nothing has a pipe open for writing.
# shellcheck disable=SC2010
slipway_pipes_held() {
	[ ! -d /proc/self/fd ] ||
		command -p ls -l /proc/[0-9]*/fd | command -p grep -F -- "/${slipway_dir##*/}/std" | command -p grep -q "^l.w.*[.]pipe$slipway_suffix ("
} 2>/dev/null

# What the program has left in the background may hold a pipe for ever, and gets one second.
# Where nothing is seen to hold one, the disk is slow, and the copiers get a minute.
slipway_close_pipes() {
	[ -n "$slipway_out_copier" ] || return 0
	exec 5>&- 6>&-
	command -p rm -f -- "$slipway_dir/stdout.pipe$slipway_suffix" "$slipway_dir/stderr.pipe$slipway_suffix"
	slipway_pauses=0
	while slipway_copying; do
		[ $((slipway_pauses += 1)) != 60 ] || ! slipway_pipes_held || return 0
		[ "$slipway_pauses" != 3000 ] || return 0
		if [ "$slipway_pauses" -le 10 ]; then command -p sleep 0.001; else command -p sleep 0.02; fi
	done
	for slipway_copier in "$slipway_out_copier" "$slipway_err_copier"; do
		wait "$slipway_copier"
		[ $? != 1 ] || slipway_lost=1
	done
	[ -z "$slipway_lost" ] || slipway_record fault diskFull
} 2>/dev/null
