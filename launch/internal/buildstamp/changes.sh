#!/bin/sh
# If the stamp $2 holds the recipe $3, prints the files in the folder $1 that have changed since, each
# ended by a NUL; another NUL; and the text of the makefiles, and of the scripts among the other arguments.
cwd=$1 stamp=$2 recipe=$3
shift 3
[ "$(cat "$stamp" 2>/dev/null)" = "$recipe" ] && cd "$cwd" || exit 0

# This leaves out hidden folders, CMake's own, and the builds of tools.
search() {
	find . -type d \( -name '.?*' -o -name CMakeFiles -o \( -name '*__*' -exec test -d '{}/.slipway' \; \) \) -prune -o \
		! -type d "$@" 2>/dev/null
}

# cp -p and tar can give a changed file an old time of modification, but BusyBox has no other test.
newer=-cnewer
find . -prune -cnewer "$stamp" >/dev/null 2>&1 || newer=-newer
search "$newer" "$stamp" -print0
printf '\0'

search \( -name '*[mM]akefile*' -o -name '*.mk' -o -name CMakeLists.txt \) -exec cat {} +
for word; do
	case $word in
	*.sh | *.py) cat "./$word" ;;
	*) [ ! -f "./$word" ] || [ "$(dd if="./$word" bs=2 count=1)" != '#!' ] || cat "./$word" ;;
	esac
done 2>/dev/null
exit 0
