#!/bin/sh
# Prints bjobs -UF for some jobs, and then bhist -l for those that have ended, since
# only the event log tells of bkill and brequeue. Exits as bjobs does.
#
#   openlava-status.sh ID...
jobs=$(bjobs -UF "$@")
status=$?
printf '%s\n' "$jobs"
ended=$(printf '%s\n' "$jobs" | awk -F '[<>[]' '/^Job <.*, Status <(DONE|EXIT)>/ && !seen[$2]++ { print $2 }')
[ -n "$ended" ] || exit "$status"

# A bkill of a whole array is missing from its tasks' histories. The timeline has
# it, so it is put back into those of the tasks that ended after it.
{
	if printf '%s\n' "$jobs" | grep -q '^Job <[0-9]*\[.*, Status <EXIT>'; then
		# Lines wrap anywhere, and go on after 21 spaces.
		bhist -t | awk '{ printf "%s", (sub(/^                     /, "") ? "" : "\n") $0 } END { print "" }'
	fi
	echo histories
	# shellcheck disable=SC2086 # One word for each id.
	bhist -l $ended
} 2>/dev/null | awk -F '[<>]' '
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
exit "$status"
