#!/bin/sh
# Prints the folder $1, without $2 in it, as one compressed archive and an end marker.
# A folder that does not exist is an empty one.
{
	if cd "$1" 2>/dev/null; then
		COPYFILE_DISABLE=1 tar -cf - --exclude="./$2" . || exit
	else
		dd if=/dev/zero bs=512 count=2 2>/dev/null
	fi
	printf whole
} | gzip -1
