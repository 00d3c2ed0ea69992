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
# shellcheck source=definitions/builtin/foreground.sh
. "${0%/*}/foreground.sh"

# shellcheck disable=SC2317
run() {
	export GMON_OUT_PREFIX="$_raw/gmon.out"
	become "$@"
}

note() { printf '# slipway note: %s\n' "$*"; }

convert() {
	if [ ! -f "$_gmon" ] && [ -n "$_signal" ]; then
		note "the program died of SIG$_signal, and gprof's data is written only at a normal exit"
	elif [ ! -f "$_gmon" ] && [ "$_status" != 0 ]; then
		note "the program ended with status $_status and wrote no gmon.out, as after MPI_Abort or _exit, or without -pg"
	elif [ ! -f "$_gmon" ]; then
		note "the program ended with status $_status and wrote no gmon.out; compile and link it with -pg, and let it end by exit or by returning from main"
	elif [ -n "$(find -L "$_program" -prune -newer "$_raw/pid.$_child")" ] && [ -z "$_ahead" ]; then
		note "the program was built again while it ran, so its functions cannot be named"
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
# Where it can be made, a hard link keeps this executable through a rebuild.
! ln -L -- "$_program" "$_raw/program" 2>/dev/null || _program=$_raw/program
# A file server's clock may have dated it in the future.
_ahead=$(find -L "$_program" -prune -newer "$_raw" 2>/dev/null)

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
