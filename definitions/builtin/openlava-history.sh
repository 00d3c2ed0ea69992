#!/bin/sh
# Prints bhist -l for some jobs, or nothing where the event logs cannot be read.
#
#   openlava-history.sh LOGS ID...     (LOGS is how many of the latest event logs to search)
logs=$1
shift
histories=$(bhist -n "$logs" -l "$@" 2>/dev/null)

# A bkill of a whole array is missing from its tasks' histories. The timeline has
# it, so it is put back into those of the tasks that ended after it.
{
	if printf '%s\n' "$histories" | awk '/^Job </ { task = /^Job <[0-9]+\[/ } task && /: Exited/ { found = 1 } END { exit !found }'; then
		# Lines wrap anywhere, and go on after 21 spaces.
		bhist -t 2>/dev/null | awk '{ printf "%s", (sub(/^                     /, "") ? "" : "\n") $0 } END { print "" }'
	fi
	printf '%s\n' histories "$histories"
} | awk -F '[<>]' '
	histories && /^No matching job found/ { next }
	histories { print; if (/^Job </ && $2 in killed) print killed[$2]; next }
	$0 == "histories" { histories = 1 }
	/^[^<]*: Job <[0-9]+>, signal <KILL> / { request[$2] = $1 }
	/^[^<]*: Job <[0-9]+\[[0-9]+\]> (exited|done)/ {
		array = $2
		sub(/\[.*/, "", array)
		if (array in request) {
			killed[$2] = request[array]
			sub(/Job $/, "Signal <KILL> requested by a user, for the whole array;", killed[$2])
		}
	}'
