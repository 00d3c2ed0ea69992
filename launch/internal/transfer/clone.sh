#!/bin/sh
# Copies the folder $1 to one beside it whose name ends in $2, and prints the real path of the first.
# There it is on the same file system, and paths such as ../common still work. Files keep their
# times, so that make has little to do. They are not linked, since a job would write through links.
# With $3 set to cleanup, it only removes what earlier attempts have left.
named=$1

# shellcheck disable=SC2174 # Only the folder itself is meant to be private.
[ -d "$named" ] || mkdir -p -m 700 "$named" || exit
cd -P "$named" || exit
original=$PWD copy=$PWD$2 partial=$PWD$2.partial.$$
printf '%s\0' "$original"

# An attempt whose link died may still be running. Once its partial copy is renamed, it cannot put that in place.
for earlier in "$copy".partial.*; do
	[ ! -d "$earlier" ] || { mv "$earlier" "$partial" && chmod -R u+w "$partial" && rm -rf "$partial"; } || exit
done
if [ -d "$copy" ] || [ "$3" = cleanup ]; then
	exit 0
fi
if [ "$original" = / ] || [ ! -w .. ]; then
	echo "the folder above $original cannot be written to; give a cwd further down" >&2
	exit 1
fi
cp -pPR "$original" "$partial" && cd "$partial" || exit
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

# Replaces the original's path by the copy's in those files of the folder $1 that find's tests select.
repoint() {
	folder=$1
	shift
	find "$folder" -type f \( "$@" \) -exec grep -lF -e "$original" -e "$named" {} + | while IFS= read -r file; do
		text=$(awk '
			function moved(text, old,    done, at, rest, whole) {
				while ((at = index(text, old)) > 0) {
					rest = substr(text, at + length(old))
					whole = rest !~ /^[A-Za-z0-9._+-]/ && substr(text, 1, at - 1) !~ /\/[A-Za-z0-9._+-]+$/
					done = done substr(text, 1, at - 1) (whole ? ENVIRON["copy"] : old)
					text = rest
				}
				return done text
			}
			{ print moved(moved($0, ENVIRON["original"]), ENVIRON["named"]) }' "$file") || exit
		printf '%s\n' "$text" >"$file" || exit
	done
}

# Compilers write absolute paths into their lists of headers, and CMake and configure into makefiles,
# which would build the original. What changes here is then newer than its products, which are made again.
repoint . -name '*.d' -o -name '*.Po' || exit
find . \( -name CMakeCache.txt -o -name config.status \) -type f | while IFS= read -r cache; do
	build=${cache%/*}
	repoint "$build" -name CMakeCache.txt -o -name 'Makefile*' -o -name '*.make' -o -name '*.cmake' -o -name '*.ninja' -o \
		-name config.status -o -name libtool -o -name '*.la' -o \
		-path '*/CMakeFiles/*' \( -name '*.txt' -o -name '*.internal' -o -name '*.rsp' \) || exit
	# Each generator quotes an odd path in its own way, so such a build must be generated anew.
	case $named$original in
	*[!A-Za-z0-9/._+@,=-]*) rm -f "$build/Makefile" "$build/build.ninja" || exit ;;
	esac
done || exit

# A program that looks for its libraries in the original is dated 1980, so that it is linked again.
find . -type f \( -perm -100 -o -name '*.so' -o -name '*.so.*' \) ! -path '*/.git/*' -exec sh -c '
	for file; do
		case $(readelf -d "$file" 2>/dev/null) in
		*"$original"[]/:]* | *"$named"[]/:]*) touch -t 198001020000 "$file" || exit ;;
		esac
	done' sh {} + || exit

cd / || exit
[ -d "$copy" ] || mv "$partial" "$copy"
