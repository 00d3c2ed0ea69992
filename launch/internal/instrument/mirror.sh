#!/bin/sh
# Brings $folder up to date as a copy of the present folder without its objects and
# programs. What follows this code writes the tool's files with put.
#
# Copies, unlike links, cannot be written through by a build that generates a file.
# Only what is large, and so is data, is linked, unless the build names it and so may write it.
#
# shellcheck disable=SC2154,SC2016

fail() {
	printf 'slipway: error: %s\n' "$1" >&2
	exit 1
}

put() {
	{ printf %s "$2" >"$state_dir/$1" && chmod u+x "$state_dir/$1"; } || exit
}

is_build='[ -d "$0/.slipway" ] || { [ -f "$0/CMakeCache.txt" ] && [ ! -f "$0/CMakeLists.txt" ]; }'

# Prints a line for each argument that differs from its copy in the folder $0. CMake's makefiles do not count.
print_edited='for path; do
	[ -f "$0/$path" ] || continue
	if [ "${path##*/}" = Makefile ] && [ -d "${path%/*}/CMakeFiles" ]; then continue; fi
	cmp -s "$path" "$0/$path" || echo edited
done'

# Succeeds if one of the sources that find's arguments select differs from its copy.
edited() {
	[ -f "$state_dir/scanned" ] || return
	[ -n "$(find . -type d \( -name '.?*' -o -name CMakeFiles -o -exec sh -c "$is_build" {} \; \) -prune -o \
		-type f -cnewer "$state_dir/scanned" \( "$@" \) -exec sh -c "$print_edited" "./$folder" {} + 2>/dev/null)" ]
}

# make overlooks a change of its own rules, and one of a header unless it keeps lists of those.
# After either, a user runs "make clean", which never reaches this folder. A changed library or
# module would be copied as an old file, and so nothing that uses it would be built again.
needs_cleaning() {
	edited -name '*[mM]akefile*' -o -name '*.mk' -o -name '[mM]ake.*' -o \
		-name '*.a' -o -name '*.so' -o -name '*.so.*' -o -name '*.dylib' -o -name '*.mod' -o -name '*.smod' || {
		edited -name '*.[hH]' -o -name '*.h[px][px]' -o -name '*.hh' -o -name '*.cuh' -o -name '*.in[cl]' -o -name '*.[it]pp' &&
			[ -z "$(find "./$folder" -name '*.d' -o -name '*.Po' -o -name .ninja_deps -o -name CMakeFiles | head -n 1)" ]
	}
}

state_dir=./$folder/.slipway
case $plain:$PWD in
true:*[!A-Za-z0-9/._+@,=-]*) fail "this tool's compilers cannot be told of a file in $PWD; work in a folder with a plain name" ;;
*:*:*) fail "a folder with a colon in its name cannot be in PATH; work in another than $PWD" ;;
esac
if [ -d "$state_dir" ] && [ ! -L "./$folder" ]; then
	if [ "$(cat "$state_dir/signature" 2>/dev/null)" != "$signature" ] || needs_cleaning; then
		rm -rf "./$folder" || exit
	fi
elif [ -e "./$folder" ] && ! rmdir "./$folder" 2>/dev/null; then
	fail "$PWD/$folder was not made by Slipway, and is left alone; move it away"
fi
mkdir -p "$state_dir/files" || exit
put signature "$signature"
rm -f "$state_dir/built"
echo '*' >"./$folder/.gitignore"
true >"$state_dir/scanning"

[ ! -f "$state_dir/sources" ] || xargs -0 sh -c '
	for path; do [ -e "$path" ] || [ -L "$path" ] || rm -f "$0/$path"; done' "./$folder" <"$state_dir/sources"

mach_o=$(printf '\317\372\355\376')
is_program() {
	[ -x "$1" ] || return
	IFS= read -r start <"$1"
	case $start in ?ELF* | "$mach_o"*) return 0 ;; esac
	return 1
}

# A relative link that leaves the tree would miss its target from one level deeper, and an
# absolute one into the tree would lead to the ordinary build.
physical=$(pwd -P)
copy_link() {
	target=$(readlink "$1") above=${1%/*}
	while [ "${target#../}" != "$target" ] && [ "$above" != . ]; do
		target=${target#../} above=${above%/*}
	done
	rm -rf "./${folder:?}/$1"
	case $target in
	.. | ../*) ln -s "$PWD/$target" "./$folder/$1" ;;
	"$PWD"/*) ln -s "$PWD/$folder/${target#"$PWD"/}" "./$folder/$1" ;;
	"$physical"/*) ln -s "$PWD/$folder/${target#"$physical"/}" "./$folder/$1" ;;
	*) cp -P "$1" "./$folder/$1" ;;
	esac
}

# Lists every source on descriptor 3, those that the mirror lacks on 4, and CMake's build folders on 5.
walk() {
	[ ! -f "$1/CMakeCache.txt" ] || {
		printf '%s\n' "$1" >&5
		[ -f "$1/CMakeLists.txt" ] || return 0
	}
	for path in "$1"/* "$1"/.[!.]*; do
		name=${path##*/}
		[ $((count += 1)) -le 100000 ] ||
			fail "$PWD holds over 100,000 files, which are too many to copy; give a cwd with just the sources"
		if [ -L "$path" ]; then
			copy_link "$path" || exit
			printf '%s\0' "$path" >&3
		elif [ -d "$path" ]; then
			case $name in .deps) ;; .* | CMakeFiles) continue ;; esac
			[ ! -d "$path/.slipway" ] || continue
			[ ! -L "./$folder/$path" ] || rm -f "./$folder/$path"
			[ -d "./$folder/$path" ] || mkdir "./$folder/$path" || exit
			walk "$path"
		elif [ -f "$path" ] && [ -r "$path" ]; then
			case $name in
			*.o | *.obj | *.lo | *.gch | *.pch | .gitignore) continue ;;
			Makefile | build.ninja | CMakeCache.txt | cmake_install.cmake) [ ! -d "$1/CMakeFiles" ] || continue ;;
			*.so | *.so.*) ;;
			*) ! is_program "$path" || continue ;;
			esac
			printf '%s\0' "$path" >&3
			[ -e "./$folder/$path" ] || printf '%s\0' "$path" >&4
		fi
	done
}

# Copies the files named on standard input, with the tar options $1. A library or module
# may be the build's product or its input. Dated 1980, it is rebuilt if it can be.
copy() {
	xargs -0 sh -c '
		[ $# -gt 1 ] || exit 0
		to=$0 extract=$1
		shift
		product() { find "$@" \( -name "*.a" -o -name "*.so" -o -name "*.so.*" -o -name "*.dylib" -o -name "*.mod" -o -name "*.smod" \) -print0; }
		find "$@" -size +8192 ! -name "*.a" ! -name "*.so*" ! -name "*.dylib" ! -name "*mod" \
			! -name "*.[chfF]" ! -name "*.[ch]pp" ! -name "*.cc" ! -name "*.[fF]90" ! -name "*.inc" \
			\( -size +524288 -o ! -exec sh -c "grep -qF -e \"\${1##*/}\" \"\$0\"" "$to/.slipway/rules" {} \; \) \
			-exec sh -c "for path; do ln -sf \"\$PWD/\${path#./}\" \"\$0/\$path\"; done" "$to" {} + \
			-o -print0 | tar -cf - --null -T - | (cd "$to" && tar "$extract" -) || exit 255
		product "$@" | (cd "$to" && xargs -0 sh -c "[ \$# = 0 ] || touch -t 198001020000 \"\$@\"" sh)
	' "./$folder" "$1"
}

count=0
walk . 3>"$state_dir/sources" 4>"$state_dir/lacking" 5>"$state_dir/configured"
put rules "$memo"
xargs -0 sh -c '[ $# = 0 ] || find "$@" -prune -type f \( -name "*[mM]akefile*" -o -name "*.mk" -o -name CMakeLists.txt \) -print0' sh \
	<"$state_dir/sources" | xargs -0 cat /dev/null >>"$state_dir/rules"
# A changed file gets the present time, since a sync or a checkout may have given it an old one.
if [ -f "$state_dir/scanned" ]; then
	xargs -0 sh -c '[ $# = 0 ] || find "$@" -prune -type f -cnewer "$0" -print0' "$state_dir/scanned" <"$state_dir/sources" |
		copy -xmpf || exit
fi
copy -xpf <"$state_dir/lacking" || exit
mv -f "$state_dir/scanning" "$state_dir/scanned"
