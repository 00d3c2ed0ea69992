#!/bin/sh
# The arguments come in threes: a folder, a path or pattern in it, and a manifest or nothing.
# Prints the host's name; for each three, a section with the manifest and one that describes
# all the matches; and, if each matches something, a series of archives and an end marker.
#
# A link that is asked for is followed. One inside a folder is sent as a link.

# Prints the matches of $2 in the present folder that are of the sort $1: files,
# or the rest.
matches() (
	sort=$1 IFS=
	if [ -e "./$2" ] || [ -L "./$2" ]; then
		set -- "./$2"
	else
		# shellcheck disable=SC2086 # With IFS empty, this is only a pattern.
		set -- ./$2
	fi
	for path; do
		case $path in
		./.) ;;
		*/. | */.. | */../*) continue ;;
		esac
		if [ -f "$path" ]; then
			[ "$sort" != files ] || printf '%s\0' "$path"
		elif [ "$sort" = files ]; then
			continue
		elif [ -d "$path" ]; then
			printf '%s/.\0' "$path"
		elif [ -e "$path" ] || [ -L "$path" ]; then
			printf '%s\0' "$path"
		fi
	done
)

# shellcheck disable=SC2016,SC2154 # The inner shell expands; prelude.sh sets.
listing() (
	cd -P "$1" 2>/dev/null || exit
	[ -n "$({ matches files "$2" && matches rest "$2"; } | tr '\0' x)" ] || exit
	matches files "$2" | describe_input -L
	matches rest "$2" | xargs -0r sh -c 'flag=$1 format=$2; shift 2; find "$@" -exec stat "$flag" "$format" {} +' \
		sh "$stat_flag" "$stat_format"
	exit 0
)

listings() {
	complete=0
	while [ $# -gt 0 ]; do
		[ ! -r "$3" ] || cat "$3"
		end_section
		listing "$1" "$2" || complete=1
		end_section
		shift 3
	done
	return "$complete"
}

# GNU tar exits 1 if a file changed as it was read, and others if they failed.
# xargs turns 1 into 123, and stops at 255.
pack() {
	# shellcheck disable=SC2016
	matches "$1" "$3" | xargs -0r sh -c 'tar "$@" || exit $(($? == $0 ? 1 : 255))' "$changed_status" "$2" - ${literal:+"$literal"}
	case $? in
	0) ;;
	123) end_marker=changed ;;
	*) exit 1 ;;
	esac
}

uname -n
end_section
listings "$@" || exit 0

case $(tar --version 2>/dev/null) in
# GNU tar reads backslashes in names as escapes.
*GNU*) changed_status=1 literal=--no-unquote ;;
*) changed_status=0 literal= ;;
esac
# Otherwise the tar of macOS adds a ._ file for each.
export COPYFILE_DISABLE=1
end_marker=whole
while [ $# -gt 0 ]; do
	cd -P "$1" || exit
	pack files -chf "$2"
	pack rest -cf "$2"
	shift 3
done
printf %s "$end_marker"
