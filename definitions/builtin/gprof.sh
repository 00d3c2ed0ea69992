#!/bin/sh
# Runs one rank of a program that was built with -pg, and leaves gprof's text in DATA/gprof.RANK.txt.
#
#   gprof.sh DATA RANK PROGRAM [ARG]...
#
# Such a program writes gmon.out when it calls exit, and nothing if a signal or _exit ends it.
# All ranks would write the same file, but glibc takes GMON_OUT_PREFIX and appends the pid. A
# forked child writes a file too, which repeats its parent's counts. gprof needs the very
# executable that ran, translates its headings, and refuses to print a call graph if no
# function was compiled with -pg.
#
# Variables start with _, so that none is one of the program's.

# Only a job in the background can be sent signals while the shell waits. dash gives such a
# job /dev/null for its input, and makes it deaf to INT and QUIT. It could hand the input over
# on descriptors 3 to 9, but Hydra has all of those open. bash has none of these troubles.
[ -n "${BASH_VERSION-}" ] || ! command -v bash >/dev/null || exec bash -p "$0" "$@"

# Calls run as $_child, as if it were in the foreground.
start() {
	_child='' _early=''
	for _signal in HUP INT QUIT TERM USR1 USR2 ALRM; do
		# shellcheck disable=SC2064
		trap "pass $_signal" "$_signal"
	done
	if [ -n "${BASH_VERSION-}" ]; then
		(trap - INT QUIT && run "$@") <&0 &
	else
		(run "$@") <"/proc/$$/fd/0" &
	fi
	_child=$!
	# The shell's report of a death by signal is no part of the program's output.
	exec </dev/null >/dev/null 2>"$_raw/shell"
	[ -z "$_early" ] || pass "$_early"
}

pass() {
	_passed=$1
	if [ -n "$_child" ]; then kill -s "$1" "$_child" 2>/dev/null; else _early=$1; fi
}

# A trap ends wait too, and the next wait still has the status.
await() {
	while _passed='' && { wait "$_child"; _status=$?; } && [ -n "$_passed" ]; do :; done
	trap : HUP INT QUIT TERM USR1 USR2 ALRM
}

# Ends as the program did: by $_signal if that is set, or else with $_status.
leave() {
	if [ -n "$_signal" ]; then
		# A core of this shell would replace the program's.
		# shellcheck disable=SC3045
		ulimit -c 0
		trap - "$_signal"
		kill -s "$_signal" $$
		# bash ignores QUIT.
		[ ! -x /bin/kill ] || exec /bin/kill -s "$_signal" $$
	fi
	exit "$_status"
}

# Sets $_signal to the one that $_status may stand for, if that can end a process.
name_signal() {
	_signal=''
	[ "$_status" -le 128 ] || _signal=$(kill -l "$_status" 2>/dev/null)
	case $_signal in STOP | TSTP | TTIN | TTOU | CONT | CHLD | URG | WINCH) _signal='' ;; esac
}

run() {
	export GMON_OUT_PREFIX="$_raw/gmon.out"
	exec "$@"
}

note() { printf '# slipway note: %s\n' "$*"; }

convert() {
	if [ ! -f "$_gmon" ] && [ -n "$_signal" ]; then
		note "the program died of SIG$_signal, and gprof's data is written only at a normal exit"
	elif [ ! -f "$_gmon" ]; then
		note "the program ended with status $_status and wrote no gmon.out; compile and link it with -pg, and let it end by exit or by returning from main"
	elif ! command -v gprof >/dev/null; then
		note "gprof is not installed on the node; it is part of binutils"
	elif gprof -b -L --inline-file-names -- "$_program" "$_gmon" >"$_raw/tables" 2>"$_raw/log" ||
		gprof -b -L --inline-file-names -p -- "$_program" "$_gmon" >"$_raw/tables" 2>"$_raw/log"; then
		cat "$_raw/tables" && echo
	else
		note "$(head -n 1 "$_raw/log"); the program must be the executable itself, not a script that starts it"
	fi
}

if [ $# -lt 3 ] || [ ! -d "$1" ] || [ -z "$2" ] || [ "${2#*[!0-9]}" != "$2" ]; then
	echo "usage: gprof.sh DATA RANK PROGRAM [ARG]..., where DATA is a folder and RANK a number" >&2
	exit 2
fi
case $1 in /*) _data=$1 ;; *) _data=$PWD/$1 ;; esac
_raw=$_data/raw/$2 _text=$_data/gprof.$2.txt
shift 2
case $1 in */*) _program=$1 ;; *) _program=$(command -v -- "$1") ;; esac
# A requeued job comes here again.
rm -rf "$_raw" "$_text" && mkdir -p "$_raw" || exit

start "$@"
await

_gmon=$_raw/gmon.out.$_child
[ -f "$_gmon" ] || for _gmon in "$_raw"/gmon.out.*; do break; done
name_signal
[ ! -f "$_raw/gmon.out.$_child" ] || _signal=''
(
	export LC_ALL=C
	echo '# slipway gprof 1' && convert && echo '# slipway end'
) >"$_raw/text" && mv -f "$_raw/text" "$_text"
leave
