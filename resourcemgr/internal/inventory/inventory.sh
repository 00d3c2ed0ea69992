#!/bin/sh
# Lists the manager's directory $1, two levels deep, in parts that each end with a slash:
# all paths, the plain folders, and what has been used in the last $2 minutes.
# Files come and go meanwhile, which find counts as errors.
if [ -e "$1" ]; then
	cd -- "$1" || exit
	[ ! -e jobs ] || ls -f jobs/. >/dev/null || exit
	{
		find -H jobs files relays inbox -mindepth 1 -maxdepth 2 -print0
		printf '/\0'
		find -H jobs files relays -mindepth 1 -maxdepth 1 -type d -print0
		printf '/\0'
		find -H jobs files relays -mindepth 1 -maxdepth 2 -mmin "-$2" -print0
		find -H files relays -mindepth 1 -maxdepth 2 -type f -amin "-$2" -print0
	} 2>/dev/null
fi
printf '/\0'
