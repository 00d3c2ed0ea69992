#!/bin/sh
# Samples one rank with py-spy, and leaves its stacks in DATA/py-spy.RANK.txt.
#
#   py-spy.sh record DATA RANK RATE [PY-SPY-RECORD-OPTION]... -- PROGRAM [ARG]...
#   py-spy.sh check [--native] -- PROGRAM     fails unless there is a py-spy for the program
#
# As a program's parent, py-spy record prints into its output, drops its exit code, kills it when
# sampling stops, and fails if it ends too soon. So py-spy attaches instead. It gives up if Python
# has not started within a second or two, stops at an INT, and stops when the Python processes
# that it knows have ended. It writes only when it stops. So it is started again for as long as the
# program runs, first for 20 s and then each time for twice as long. So a killed rank keeps a part.
#
# shellcheck source=definitions/builtin/foreground.sh
. "${0%/*}/foreground.sh"

usage() {
	echo "usage: py-spy.sh record DATA RANK RATE [OPTION]... -- PROGRAM [ARG]..., or py-spy.sh check [OPTION]... -- PROGRAM" >&2
	exit 2
}

# read_options [OPTION]... -- PROGRAM [ARG]...: sets $_spy, and $_idle, $_native and $_subprocesses.
read_options() {
	_idle='' _native='' _subprocesses=''
	while [ $# -gt 0 ] && [ "$1" != -- ]; do
		case $1 in
		--idle) _idle=' idle' ;;
		--native) _native=' native' ;;
		--subprocesses) _subprocesses=true ;;
		esac
		shift
	done
	[ $# -ge 2 ] || usage
	_spy=${SLIPWAY_PY_SPY-}
	# The interpreter of an environment is often given by its path, without that being in PATH.
	[ -n "$_spy" ] || [ ! -x "${2%/*}/py-spy" ] || _spy=${2%/*}/py-spy
	command -v -- "${_spy:=py-spy}" >/dev/null && return
	echo "$_spy is not found on $(uname -n)" >&2
	exit 125
}

# Sets $_prctl to the number of that system call, if Yama lets only a process's ancestors attach to it.
# shellcheck disable=SC2317
find_yama() {
	read -r _scope </proc/sys/kernel/yama/ptrace_scope && [ "$_scope" = 1 ] && command -v perl >/dev/null || return
	case $(uname -m) in
	x86_64) _prctl=157 ;;
	aarch64) _prctl=167 ;;
	ppc64le) _prctl=171 ;;
	*) return 1 ;;
	esac
} 2>/dev/null

# shellcheck disable=SC2317
run() {
	while [ "$1" != -- ]; do shift; done
	shift
	# PR_SET_PTRACER admits the descendants of this script, and lasts through exec.
	# shellcheck disable=SC2016
	! find_yama || set -- perl -e 'syscall(0 + shift, 0x59616d61, 0 + shift, 0, 0, 0);
		exec { $ARGV[0] } @ARGV; print STDERR "$ARGV[0]: $!\n"; exit 127' "$_prctl" $$ "$@"
	become "$@"
}

note() { printf '# slipway note: %s\n' "$*"; }

# save NOTE: writes the rank's file, with the stacks so far.
save() {
	{
		printf '# slipway py-spy 1\n# slipway rate %s\n' "$_rate$_idle$_native"
		cat "$_raw/stacks"
		[ -z "$1" ] || note "$1"
		! grep -q 'behind in sampling' "$_raw/log" ||
			note "py-spy fell behind by more than a second, so the times are rough; give a lower frequency"
		echo '# slipway end'
	} >"$_raw/text" && mv -f "$_raw/text" "$_text"
}

# sample [OPTION]... -- PROGRAM [ARG]...: adds to $_raw/stacks until the program has ended.
sample() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM
	_options=true
	for _word; do
		shift
		[ "$_word" != -- ] || _options=false
		! $_options || set -- "$@" "$_word"
	done
	# py-spy tries the process that it is given for only 0.1 s, and its children for longer.
	_target=$_child
	[ -z "$_subprocesses" ] || _target=$_keeper
	_seconds=20
	while [ ! -s "$_raw/status" ] && kill -0 "$_keeper"; do
		"$_spy" record --pid "$_target" --rate "$_rate" --duration "$_seconds" --threads --full-filenames \
			--format raw --output "$_raw/part" "$@" >>"$_raw/log" 2>&1 &
		echo $! >"$_raw/spy"
		wait $!
		: >"$_raw/spy"
		if [ -f "$_raw/part" ]; then
			cat "$_raw/part" >>"$_raw/stacks" && rm "$_raw/part"
			save "the rank was killed, so its last samples are lost"
			_seconds=$((_seconds < 86400 ? 2 * _seconds : _seconds))
		elif [ ! -s "$_raw/status" ]; then
			sleep 0.5
		fi
	done
}

# Waits for the last samples. py-spy would go on for a subprocess that outlives the program.
stop_sampling() {
	_rounds=0
	while kill -0 "$_sampler"; do
		# One that still looks for Python has nothing to write, and one that hangs must not keep the job from ending.
		_stop=KILL
		[ $((_rounds += 1)) -gt 1200 ] || ! grep -q 'Sampling process' "$_raw/log" || _stop=INT
		! read -r _pid <"$_raw/spy" || kill -s "$_stop" "$_pid"
		sleep 0.05
	done
}

if [ "${1-}" = check ]; then
	shift
	read_options "$@"
	_help=$("$_spy" record --help) || exit
	case $_native:$_help in
	:* | *--native*) exit 0 ;;
	esac
	echo "$_spy has no --native on $(uname -m)" >&2
	exit 1
fi

if [ "${1-}" != record ] || [ ! -d "${2-}" ] || [ $# -lt 6 ]; then usage; fi
case $3:$4 in :* | *: | *[!0-9:]*) usage ;; esac
case $2 in /*) _data=$2 ;; *) _data=$PWD/$2 ;; esac
_raw=$_data/raw/$3 _text=$_data/py-spy.$3.txt _rate=$4
shift 4
read_options "$@"
# A requeued job comes here again.
rm -rf "$_raw" "$_text" && mkdir -p "$_raw" && : >"$_raw/stacks" && : >"$_raw/log" || exit

start "$@"
(sample "$@") </dev/null &
_sampler=$!
await
stop_sampling

if [ -n "$_signal" ]; then
	save "the program died of SIG$_signal, so this is a profile of its start"
elif [ ! -s "$_raw/stacks" ]; then
	_error=$(grep -v -e 'py-spy>' -e '^$' "$_raw/log" | head -n 1)
	save "py-spy took no sample; the program may have been too short${_error:+; py-spy said: $_error}"
else
	save ""
fi
leave
