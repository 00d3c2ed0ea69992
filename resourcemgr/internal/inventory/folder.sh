#!/bin/sh
# Says whether $1 is a plain folder or something else, and then lists the names in a folder.
# Each word ends with a NUL. For what is absent it prints nothing.
if [ -d "$1" ] && [ ! -h "$1" ]; then
	cd -- "$1" && ls -f . >/dev/null || exit
	printf 'folder\0'
	for name in * .[!.]* ..?*; do
		if [ -e "$name" ] || [ -h "$name" ]; then printf '%s\0' "$name"; fi
	done
elif [ -e "$1" ] || [ -h "$1" ]; then
	printf 'other\0'
fi
