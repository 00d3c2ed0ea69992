#!/bin/sh
# Describes the folder $1, the program $2 in it, and each of the tool's folders that
# follow. Every field ends with a NUL.
cd -P "$1" 2>/dev/null || exit 0
program=$2
shift 2

field() { printf '%s\0' "$1"; }
whether() { if "$@"; then field 1; else field ''; fi; }

# Results that a run writes beside its sources are no reason to build again.
changed_since() {
	find . -type d \( -name '.?*' -o -name '*__*' -o -name CMakeFiles \) -prune -o -type f -cnewer "$1" \( \
		-name '*.[cChHfFsS]' -o -name '*.[ch][px][px]' -o -name '*.cc' -o -name '*.hh' -o -name '*.cu' -o -name '*.cuh' -o \
		-name '*.[fF][0-9][0-9]' -o -name '*.for' -o -name '*.ftn' -o -name '*.fpp' -o -name '*.inc' -o -name '*.[it]pp' -o \
		-name '*.in' -o -name '*.mk' -o -name '*.cmake' -o -name '*[mM]akefile*' -o -name CMakeLists.txt \
		\) -print 2>/dev/null | head -n 1
}

field "$PWD"
if [ ! -f CMakeCache.txt ] && { [ -f Makefile ] || [ -f makefile ] || [ -f GNUmakefile ]; }; then
	field make
elif [ -f CMakeLists.txt ]; then
	field cmake
else
	field ''
fi
whether [ -f "./$program" ]

for folder; do
	own=./$folder/.slipway
	field "$([ ! -f "$own/built" ] || cat "$own/signature")"
	field "$(cat "$own/memo" 2>/dev/null)"
	whether [ -f "./$folder/$program" ]
	field "$([ ! -f "$own/built" ] || changed_since "$own/built")"
	whether [ -s "$own/commands" ]
done
