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
# on descriptors 3 to 9, but Hydra has all of those open. bash has none of these troubles,
# and with -p it takes neither functions nor a start-up file from the environment.
case $- in *p*) ;; *) ! command -v bash >/dev/null || exec bash -p "$0" "$@" ;; esac

# Runs a function in the background, with the input and the signals of the foreground.
spawn() {
	if [ -n "${BASH_VERSION-}" ]; then
		(trap - HUP INT QUIT TERM USR1 USR2 ALRM && "$@") <&0 &
	else
		(trap - HUP TERM USR1 USR2 ALRM && "$@") <"/proc/$$/fd/0" &
	fi
}

# Is the program's parent. It runs no traps, since bash loses the status of
# a child that ends just as a trap interrupts wait.
# shellcheck disable=SC2317
keep() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM
	spawn run "$@"
	# The shell's report of a death by signal is no part of the program's output.
	exec </dev/null >/dev/null 2>"$_raw/shell"
	true >"$_raw/pid.$!" || kill -s KILL $!
	wait $!
	_status=$?
	echo "$_status" >"$_raw/status"
	exit "$_status"
}

# Has run called in the process $_child, and passes signals on to that.
start() {
	_child='' _signalled=''
	for _signal in HUP INT QUIT TERM USR1 USR2 ALRM; do
		# shellcheck disable=SC2064
		trap "_signalled=$_signal && kill -s $_signal \$_child 2>/dev/null" "$_signal"
	done
	spawn keep "$@"
	_keeper=$!
	exec >/dev/null 2>&1
	# Only builtins run until the program ends: bash can drop an INT that comes during a command.
	until set -- "$_raw"/pid.* && [ -e "$1" ]; do kill -0 "$_keeper" || break; done
	_child=${1##*.} _early=$_signalled
	[ -z "$_early" ] || kill -s "$_early" "$_child"
}

# Sets $_status, and $_signal if the program died of one. $? does not tell that from an exit
# with 128 or more, but the shell reports each signal other than PIPE and those in its traps.
await() {
	_status=1
	while [ ! -s "$_raw/status" ] && kill -0 "$_keeper"; do wait "$_keeper" || _status=$?; done
	trap : HUP INT QUIT TERM USR1 USR2 ALRM
	exec </dev/null
	read -r _status <"$_raw/status"
	_signal=''
	[ "$_status" -le 128 ] || _signal=$(kill -l "$_status")
	case $_signal in
	HUP | INT | QUIT | TERM | USR1 | USR2 | ALRM | PIPE) ;;
	*) [ -s "$_raw/shell" ] || _signal='' ;;
	esac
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

# shellcheck disable=SC2317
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
[ ! -f "$_raw/gmon.out.$_child" ] || _signal=''
(
	export LC_ALL=C
	echo '# slipway gprof 1' && convert && echo '# slipway end'
) >"$_raw/text" && mv -f "$_raw/text" "$_text"
leave
