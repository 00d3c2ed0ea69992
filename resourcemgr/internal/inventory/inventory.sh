#!/bin/sh
# Lists the manager's directory $1, two levels deep, in parts that each end with a slash:
# all paths, the plain folders, and what has been used in the last $2 minutes.
# What is not listed is taken to be absent, so a list that may be short is a failure.

# Files come and go meanwhile, for which find exits with 1.
list() {
	find -H "$@" -print0 2>/dev/null
	[ $? -le 1 ] || { echo 'find was killed' >&2; exit 1; }
}

if [ -e "$1" ]; then
	cd -- "$1" || exit
	[ ! -e jobs ] || ls -f jobs/. >/dev/null || exit
	find -H . -mindepth 0 -maxdepth 0 -mmin -1 -amin -1 -print0 >/dev/null || exit
	list jobs files relays inbox -mindepth 1 -maxdepth 2
	printf '/\0'
	list jobs files relays -mindepth 1 -maxdepth 1 -type d
	printf '/\0'
	list jobs files relays -mindepth 1 -maxdepth 2 -mmin "-$2"
	list files relays -mindepth 1 -maxdepth 2 -type f -amin "-$2"
fi
printf '/\0'
