#!/bin/sh
# Prints a word for what is at the path $1. For a folder that can be read, its names follow. A NUL ends each.
if [ -d "$1" ]; then
	if [ -r "$1" ] && cd "$1" 2>/dev/null; then
		printf 'folder\0'
		find . ! -name . -prune -print0
	else
		printf 'closed\0'
	fi
elif [ -e "$1" ] || [ -L "$1" ]; then
	printf 'file\0'
else
	# A folder that may not be entered hides what is in it.
	above=$1
	until [ -d "$above/" ]; do above=${above%/*}; done
	if [ -x "$above/" ]; then printf 'absent\0'; else printf 'closed\0'; fi
fi
