#!/bin/sh
# Describes the folder $1, the program $2 in it, and each of the tool's folders that
# follow. Every field ends with a NUL.
cd -P "$1" 2>/dev/null || exit 0
program=$2
shift 2

field() { printf '%s\0' "$1"; }
# Prints a field that is 1 if the command succeeds, and empty if not.
flag_field() { if "$@"; then field 1; else field ''; fi; }

# Prints something if a file that was copied has changed or gone, or if there is a new source.
# Other new files, such as a run's results, are no reason to build again.
changed_since() {
	# shellcheck disable=SC2016
	xargs -0 sh -c '[ $# = 0 ] || find -H "$@" -prune ! -type d -cnewer "$0" -print 2>&1' "$1" <"$state_dir/sources" | head -n 1
	find . -type d \( -name '.?*' -o -name CMakeFiles -o \( -name '*__*' -exec test -d '{}/.slipway' \; \) \) -prune -o \
		-type f -cnewer "$1" \( \
		-name '*.[cChHfFsS]' -o -name '*.[ch][px][px]' -o -name '*.cc' -o -name '*.hh' -o -name '*.cu' -o -name '*.cuh' -o \
		-name '*.[fF][0-9][0-9]' -o -name '*.for' -o -name '*.ftn' -o -name '*.fpp' -o -name '*.inc' -o -name '*.[it]pp' -o \
		-name '*.in' -o -name '*.mk' -o -name '*.cmake' -o -name '*[mM]akefile*' -o -name CMakeLists.txt \
		\) -print 2>/dev/null | head -n 1
}

is_script() { [ "$(dd if="$1" bs=2 count=1 2>/dev/null | tr -d '\0')" = '#!' ]; }
is_newer() { [ -n "$(find -H "$1" -prune -type f -newer "$2" 2>/dev/null)" ]; }

field "$PWD"
if [ ! -f CMakeCache.txt ] && { [ -f Makefile ] || [ -f makefile ] || [ -f GNUmakefile ]; }; then
	field make
elif [ -f CMakeLists.txt ]; then
	field cmake
else
	field ''
fi
flag_field [ -f "./$program" ]

for folder; do
	state_dir=./$folder/.slipway
	field "$([ ! -f "$state_dir/built" ] || cat "$state_dir/signature")"
	field "$(cat "$state_dir/memo" 2>/dev/null)"
	flag_field [ -f "./$folder/$program" ]
	field "$([ ! -f "$state_dir/built" ] || changed_since "$state_dir/built")"
	flag_field [ -s "$state_dir/commands" ]
	flag_field is_script "./$folder/$program"
	flag_field is_newer "./$program" "./$folder/$program"
	for list in built libraries foreign warnings; do
		field "$(sort -u "$state_dir/$list" 2>/dev/null)"
	done
done
