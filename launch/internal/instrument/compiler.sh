#!/bin/sh
# Wraps the compiler whose name it is called by. The code before it sets $plain and $replaced,
# and defines check_flag, as_LANGUAGE, to_compile, to_link and to_both.
#
# shellcheck disable=SC2154
state_dir=${0%/*}/..
read -r language real <"$state_dir/real/${0##*/}" || exit
# mpicc and the tool's wrappers call compilers themselves.
PATH=${SLIPWAY_PLAIN_PATH:-$PATH}

warn() {
	printf 'slipway: warning: %s %s\n' "$1" "$2" >&2
	printf '%s %s\n' "$1" "$2" >>"$state_dir/warnings"
}
refuse() {
	printf 'slipway: error: %s %s\n' "$1" "$2" >&2
	exit 1
}

# Shows the command so that it can be pasted into a shell.
run() {
	line=
	for word; do
		case $word in
		'' | *[!A-Za-z0-9/._+@,=:%-]*) word="'$(printf '%s\n' "$word" | sed "s/'/'\\\\''/g")'" ;;
		esac
		line="$line $word"
	done
	printf '%s\n' "${line# }" >>"$state_dir/commands"
	printf '+%s\n' "$line" >&2
	exec "$@"
}

is_source() {
	case $1 in -*) ;; *.[cCfFsS] | *.cc | *.c[px+][px+] | *.[fF][0-9][0-9] | *.for | *.ftn | *.fpp) return 0 ;; esac
	return 1
}

# Questions to the compiler, and the trial programs of CMake and configure, are not the user's program.
case $language:$PWD in none:* | */CMakeFiles/*) exec "$real" "$@" ;; esac
sources='' objects='' compiles='' output='' target=.
for word; do
	case $output$word in
	-E | -M | -MM | -show* | --showme* | -compile[_-]info | -link[_-]info | conftest*) exec "$real" "$@" ;;
	-c | -S) compiles=1 ;;
	-o) output=next: && continue ;;
	next:*) target=$(dirname -- "$word") ;;
	-*) ;;
	*.o | *.obj | *.a | *.so | @*) objects=1 ;;
	*) ! is_source "$word" || sources=1 ;;
	esac
	output=
done
[ -n "$sources$objects" ] || exec "$real" "$@"

# An absolute path, or a link, may lead back to the ordinary build's files.
mirror=$(cd -P "$state_dir/.." && pwd)
target=$(CDPATH='' cd -P -- "$target" 2>/dev/null && pwd) || target=$mirror
refuse_outside() {
	advice='use relative paths that stay within cwd'
	refuse "$target" "is outside $mirror, and a build for the tool must not write over the ordinary one; $advice"
}
case $target/ in
"$mirror"/*) ;;
"${mirror%/*}"/*) refuse_outside ;;
/dev/* | /tmp/* | /var/tmp/* | /private/* | "${TMPDIR:-/tmp}"/*) ;;
*) refuse_outside ;;
esac

# A command that does not quote would strip -DNAME='"text"', or run a part of it. So such an
# option travels in a response file, which only the compiler itself opens.
for word; do
	shift
	check_flag "$word"
	# TAU compiles a source to an object here, and after an error links an earlier one and succeeds.
	if [ "$replaced:$compiles" = true: ] && is_source "$word"; then
		name=${word##*/}
		rm -f "./${name%.*}.o"
	fi
	case $plain:$word in
	true:*[\ \	\"\'\\\`\;\&\|\<\>\$\(\)\#\*\?]* | true:*"$slipway_nl"*)
		case $word in
		-*) ;;
		*) refuse "$word" "has a character that this tool's compilers misread; use files and folders with plain names" ;;
		esac
		file=.slipway-option-$(printf %s "$word" | cksum | tr -d ' \t')
		escaped=$(printf '%s\n' "$word" | sed 's/["\\]/\\&/g')
		{ printf '"%s"\n' "$escaped" >"$file.$$" && mv -f "$file.$$" "$file"; } || exit
		word=@$file
		;;
	esac
	set -- "$@" "$word"
done
case $compiles:$sources in
1:*) to_compile "$@" ;;
:1) to_both "$@" ;;
*) to_link "$@" ;;
esac
