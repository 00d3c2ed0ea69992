#!/bin/sh
# For a wrapper that has work to do after its program: runs the program as if it were the
# wrapper's own process, with its input, signals and end. The wrapper reads this file first,
# defines run, which ends in become, sets $_raw to the folder DATA/raw/RANK, and calls start,
# await and leave. How many seconds the program took is left in DATA/elapsed.RANK.
#
# shellcheck disable=SC2154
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

# Sets $_now to the hundredths of a second since the node started. This clock is never set back,
# and reading it starts no process that a profiler would take for the program's. Only Linux has it.
# shellcheck disable=SC2317
read_clock() {
	read -r _now _ </proc/uptime && _now=${_now%.*}${_now#*.}
} 2>/dev/null

# become PROGRAM [ARG]...: is exec, and marks the start of the program's time.
# shellcheck disable=SC2317
become() {
	! read_clock || echo "$_now" >"$_raw/began"
	exec "$@"
}

# shellcheck disable=SC2317
record_elapsed() {
	read_clock && read -r _began <"$_raw/began" || return
	printf '%d.%02d\n' $(((_now - _began) / 100)) $(((_now - _began) % 100)) >"${_raw%/raw/*}/elapsed.${_raw##*/}"
} 2>/dev/null

# Is the program's parent. It runs no traps, since bash loses the status of
# a child that ends just as a trap interrupts wait.
# shellcheck disable=SC2317
keep() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM
	spawn run "$@"
	# The shell's report of a death by signal is no part of the program's output.
	exec </dev/null >/dev/null 2>"$_raw/shell"
	# Slipway signals, and attaches to, the process whose pid is in the first 16 bytes of the rank's slot.
	if [ -n "${SLIPWAY_RANK_OFFSET-}" ]; then
		printf '@%-15s' $! | dd of="$SLIPWAY_RANK_FILE" bs=16 seek=$((SLIPWAY_RANK_OFFSET / 16)) conv=notrunc 2>/dev/null
	fi
	true >"$_raw/pid.$!" || kill -s KILL $!
	wait $!
	_status=$?
	record_elapsed
	echo "$_status" >"$_raw/status"
	exit "$_status"
}

# Has run called in the process $_child, and passes signals on to that. A rank under a launcher gets
# signals only together with its program, as one process group, so there it passes on none.
start() {
	_child='' _signalled=''
	for _signal in HUP INT QUIT TERM USR1 USR2 ALRM; do
		# shellcheck disable=SC2064
		trap "_signalled=$_signal && [ -z \"\${SLIPWAY_RANK_FILE-}\" ] && kill -s $_signal \$_child 2>/dev/null" "$_signal"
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
