#!/bin/sh
# Puts a job's program into the scratch folder, as $SCR/.slipway/FOLDER/NAME.
#
#   forge-copy.sh PROGRAM FOLDER
#
# Each job has a folder of its own, so the copy replaces neither a file of the
# user's nor the program of another job.
program=$1

fail() {
	printf 'slipway: %s\n' "$2" >&2
	exit "$1"
}

[ -n "${SCR-}" ] ||
	fail 1 "the variable SCR, which names the scratch folder, is not set in the job; set it in the launch's env, or give the launch a cwd to run in"
scratch=$(CDPATH='' cd -P -- "$SCR" 2>/dev/null && pwd) || fail 1 "cannot enter the scratch folder $SCR"

# As anywhere, a bare name is looked for in PATH and then in the launch's folder.
case $program in
*/*) source=$program ;;
*) source=$(which -- "$program" 2>/dev/null) || source=./$program ;;
esac
[ -f "$source" ] || fail 127 "the program $program is not found, in PATH or from $PWD"
source=$(readlink -f -- "$source") || exit

folder=$scratch/.slipway/$2
(umask 077 && mkdir -p -- "$folder") || exit

# The tasks of an array all do this at once, and none may start a copy that is half written.
partial=$folder/.partial.$(uname -n).$$
case $source in
"$scratch"/*) ln -s -- "$source" "$partial" || exit ;;
*) cp -- "$source" "$partial" || exit ;;
esac
copy=$folder/${program##*/}
if cmp -s -- "$partial" "$copy"; then
	rm -f -- "$partial"
else
	mv -f -- "$partial" "$copy"
fi
