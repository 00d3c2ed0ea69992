#!/bin/sh
# If the stamp $2 holds the recipe $3, prints the files that have changed since, in the folder $1 or named by its
# build, each ended by a NUL; another NUL; and the build's rules. The other arguments are the words of its command.
cwd=$1 stamp=$2 recipe=$3
shift 3
[ "$(cat "$stamp" 2>/dev/null)" = "$recipe" ] && cd "$cwd" || exit 0

# This leaves out hidden folders, CMake's own, and the builds of tools.
search() {
	find . -type d \( -name '.?*' -o -name CMakeFiles -o \( -name '*__*' -exec test -d '{}/.slipway' \; \) \) -prune -o \
		! -type d "$@" 2>/dev/null
}

# Prints the makefiles, and the scripts among the words of the command.
rules() {
	search \( -name '*[mM]akefile*' -o -name '*.mk' -o -name CMakeLists.txt \) -exec cat {} +
	for word; do
		case $word in
		*.sh | *.py) cat "./$word" ;;
		*) [ ! -f "./$word" ] || [ "$(dd if="./$word" bs=2 count=1)" != '#!' ] || cat "./$word" ;;
		esac
	done 2>/dev/null
}

# Prints the paths that lead out of the folder, as in the build folder of a project. CMake, and
# compilers with -MD, list the files that they have read. "cmake .." does not name all that is above.
outside() {
	{
		printf '%s\n' "$@"
		rules "$@"
		find . -type f \( -name '*.d' -o -name '*.make' -o -name Makefile.cmake -o -name build.ninja \) -exec cat {} +
	} 2>/dev/null | LC_ALL=C tr -cs 'A-Za-z0-9_./+-' '\n' | sed 's/^-[IL]//' | grep -E '^(/|\.\./).*[^./]' | sort -u |
		while IFS= read -r path; do
			case $path in
			/*) [ ! -f "$path" ] || printf '%s\0' "$path" ;;
			*) printf '%s\0' "$path" ;;
			esac
		done
}

# cp -p and tar can give a changed file an old time of modification, but BusyBox has no other test.
newer=-cnewer
find . -prune -cnewer "$stamp" >/dev/null 2>&1 || newer=-newer
search "$newer" "$stamp" -print0
# shellcheck disable=SC2016
outside "$@" | xargs -0r sh -c 'stamp=$1; shift; find -H "$@" -maxdepth 1 -type f "$0" "$stamp" -print0' "$newer" "$stamp" 2>/dev/null
printf '\0'
rules "$@"
exit 0
