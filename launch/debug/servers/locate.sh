#!/bin/sh
# Finds the program $1 as a job does. Prints, each after a NUL, its path, its
# real folder, and the libraries that it would load.
program=$1
case $program in
*/*) ;;
*)
	set -f
	IFS=:
	for folder in $PATH .; do
		program=${folder:-.}/$1
		[ -f "$program" ] && [ -x "$program" ] && break
	done
	;;
esac
case $program in /*) ;; *) program=$PWD/$program ;; esac
[ -f "$program" ] || { echo "there is no program $1" && exit 1; }
printf '\0%s\0%s\0' "$program" "$(cd "${program%/*}/" && pwd -P)"
ldd "$program" 2>/dev/null
exit 0
