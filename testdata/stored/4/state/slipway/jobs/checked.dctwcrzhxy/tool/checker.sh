#!/bin/sh
# What the checkers' wrappers share. Each rank leaves DATA/started.RANK.PID, which holds its program's
# path, and then a line for each reason why the checker cannot see all of that program.
#
# Variables start with _, so that none is one of the program's.

# begin DATA RANK PROGRAM
begin() {
	case $3 in */*) _program=$3 ;; *) _program=$(command -v -- "$3") ;; esac
	_started=$1/started.$2.$$
	printf '%s\n' "$(readlink -f -- "$_program")" >"$_started" || exit
}

unchecked() { printf '%s\n' "$*" >>"$_started"; }

is_script() { [ "$(dd if="$_program" bs=2 count=1 2>/dev/null)" = '#!' ]; }
