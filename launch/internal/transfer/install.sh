#!/bin/sh
# Unpacks the archive on the input into a stage inside the destination, and only
# then renames its files into place. So no file is ever seen half written, and a
# running program can be replaced. The archive holds:
#   tree/     the files
#   records   additions to the manifest
#   checks    calls of the functions before the manifest is written, with quoted arguments
#   plan      calls of the other functions here
#   complete  empty and last, since tar accepts an archive cut between members
to=$1 manifest=$2 stage=$1/$3 history=$4

cd "$to" || exit
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT TERM PIPE
mkdir -m 700 "$stage" && mkdir "$stage/tree" || exit

# With -m, files get their time from the same clock as the build's products.
(cd "$stage" && tar -xmpof -) || exit
if [ ! -e "$stage/complete" ]; then
	echo 'the transfer was cut short' >&2
	exit 1
fi

refuse() {
	printf '%s %s' "$1" "${2#./}"
	exit 0
}

expect() {
	expected=$1
	shift
	[ "$(describe "$@" 2>/dev/null)" = "$expected" ] || refuse changed "$1"
}

# Waits until the file system's clock has passed the time of all that was unpacked. Some tick every two seconds.
await_tick() {
	for pause in 0.02 1 1; do
		touch "$stage/now" || exit
		[ -z "$(find "$stage/now" -newer "$stage/complete")" ] || break
		sleep "$pause" 2>/dev/null
	done
}

# In a shared folder, some files may be another user's.
touch_files() {
	touch -c "$@" 2>/dev/null
}

record_stamps() {
	describe "$@" >>"$stage/records" || exit
}

# shellcheck source=/dev/null
. "$stage/checks"

# The manifest is written first, so that whatever is in place is in it.
(
	umask 077
	mkdir -p "${manifest%/*}" && cd "$stage/tree" || exit
	{
		{ [ "$history" = drop ] || cat "$manifest"; } && cat ../records &&
			find . ! -type d -print0 | describe_input
	} >"$manifest.new" && mv -f "$manifest.new" "$manifest"
) || exit

# Checks that a folder is reached through no link.
expect_no_link() {
	part=$1
	while [ "$part" != . ]; do
		[ ! -L "$part" ] || refuse blocked "$part"
		part=${part%/*}
	done
}

remove_files() {
	rm -f "$@" || exit
}

remove_empty_folders() {
	rmdir "$@" 2>/dev/null
}

expect_gone() {
	for path; do
		[ ! -d "$path" ] || refuse occupied "$path"
	done
}

make_folders() {
	for path; do
		expect_no_link "$path"
	done
	(umask 077 && mkdir -p "$@") || exit
}

set_mode() {
	chmod "$@" || exit
}

# Given a folder as its target, mv replaces a link in it rather than following it.
put() {
	folder=$1
	shift
	expect_no_link "$folder"
	if [ -g "$folder" ]; then
		# Only a file that is made in a folder gets its group, not one that is moved there.
		# shellcheck disable=SC2154 # prelude.sh sets it.
		group=$(stat "$stat_flag" %g "$folder")
		(cd "$stage/tree/$folder" && chgrp -h "$group" "$@" 2>/dev/null)
	fi
	(cd "$stage/tree/$folder" && mv -f "$@" "$to/$folder/") || exit
}

# shellcheck source=/dev/null
. "$stage/plan"
printf installed
