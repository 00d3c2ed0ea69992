#!/bin/sh
# Copies the folder $1 to one beside it whose name ends in $2, and prints the real path of the first.
# There it is on the same file system, and paths such as ../common still work. Files keep their
# times, so that make has little to do. They are not linked, since a job would write through links.
named=$1

# shellcheck disable=SC2174 # Only the folder itself is meant to be private.
[ -d "$named" ] || mkdir -p -m 700 "$named" || exit
cd -P "$named" || exit
original=$PWD copy=$PWD$2 draft=$PWD$2.partial
printf '%s\0' "$original"
[ ! -d "$copy" ] || exit 0
if [ "$original" = / ] || [ ! -w .. ]; then
	echo "the folder above $original cannot be written to; give a cwd further down" >&2
	exit 1
fi

discard() {
	[ ! -e "$draft" ] || { chmod -R u+w "$draft" && rm -rf "$draft"; }
}
trap discard EXIT
trap 'exit 1' HUP INT TERM PIPE
discard && cp -pPR "$original" "$draft" && cd "$draft" || exit
export named original copy

# An absolute link into the original would have the job read and write there.
find . -type l -exec sh -c '
	for link; do
		target=$(readlink "$link")
		case $target/ in
		"$original"/*) target=$copy${target#"$original"} ;;
		"$named"/*) target=$copy${target#"$named"} ;;
		*) continue ;;
		esac
		rm -f "$link" && ln -s "$target" "$link" || exit
	done' sh {} + || exit

# CMake and configure write absolute paths into their makefiles, which would build the original.
# The files that change are then newer than what was made from them, so that is made again.
# shellcheck disable=SC2016
repoint='
	function moved(text, old,    done, at, rest) {
		while ((at = index(text, old)) > 0) {
			rest = substr(text, at + length(old))
			whole = rest !~ /^[A-Za-z0-9._+-]/ && substr(text, 1, at - 1) !~ /\/[A-Za-z0-9._+-]+$/
			done = done substr(text, 1, at - 1) (whole ? ENVIRON["copy"] : old)
			text = rest
		}
		return done text
	}
	{ print moved(moved($0, ENVIRON["original"]), ENVIRON["named"]) }'
export repoint
case $named$original in
*[!A-Za-z0-9/._+@,=-]*)
	# Each generator quotes such a path in its own way, so these builds must be configured anew.
	find . \( -name CMakeCache.txt -o -name config.status \) -type f -exec sh -c '
		for file; do
			rm -f "$file" "${file%/*}/Makefile" "${file%/*}/build.ninja" || exit
		done' sh {} + || exit
	;;
*)
	find . \( -name CMakeCache.txt -o -name config.status \) -type f -exec sh -c '
		for file; do
			find "${file%/*}" -type f \( -name CMakeCache.txt -o -name "Makefile*" -o -name "*.make" -o -name "*.cmake" -o \
				-name "*.ninja" -o -name "*.d" -o -name "*.Po" -o -name "*.la" -o -name libtool -o -name config.status -o \
				-path "*/CMakeFiles/*.txt" -o -path "*/CMakeFiles/*.internal" -o -path "*/CMakeFiles/*.rsp" \) \
				-exec grep -lF -e "$original" -e "$named" {} +
		done' sh {} + | while IFS= read -r file; do
		text=$(awk "$repoint" "$file") && printf '%s\n' "$text" >"$file" || exit
	done || exit
	;;
esac
cd / && mv "$draft" "$copy"
