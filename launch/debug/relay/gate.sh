#!/bin/sh
# Runs within a launch's wrapper. It tells the relay outside which process is about to be the program, and becomes
# that once gdb has attached.
#
#   gate.sh DESCRIPTOR PROGRAM [ARGUMENT]...
#
# The descriptor is a socket, so the kernel adds this process's pid as the relay sees it.
refuse() {
	printf 'slipway: %s\n' "$2" >&2
	exit "$1"
}

slipway_gate=$1
shift
slipway_path=$1
case $1 in
*/*) ;;
*)
	slipway_rest=$PATH:.:
	while [ -n "$slipway_rest" ]; do
		slipway_path=${slipway_rest%%:*}/$1 slipway_rest=${slipway_rest#*:}
		[ ! -f "$slipway_path" ] || [ ! -x "$slipway_path" ] || break
	done
	[ "$slipway_path" != "./$1" ] || [ ! -f "./$1" ] || { shift && set -- "$slipway_path" "$@"; }
	;;
esac
[ -f "$slipway_path" ] || refuse 127 "the program $1 is not found within the wrapper"
[ -x "$slipway_path" ] || refuse 126 "$1 is not a program that you may run"
case $slipway_path in /*) ;; *) slipway_path=$PWD/$slipway_path ;; esac

# The wrapper may have put a file of its own there.
if { [ -e /proc/self ] && [ ! -S "/proc/self/fd/$slipway_gate" ]; } || ! printf '%s' "$slipway_path" >&"$slipway_gate"; then
	refuse 125 "the debugger cannot follow a wrapper that does not pass on descriptor $slipway_gate; run without debug, and attach"
fi
read -r slipway_rest <&"$slipway_gate" || exit 125
eval "exec \"\$@\" $slipway_gate>&-"
