#!/bin/sh
# Prints bjobs -UF for some jobs, and then bhist -l for those that have ended, since
# only the event log tells of bkill and brequeue. Exits as bjobs does.
#
#   openlava-status.sh ID...
jobs=$(bjobs -UF "$@")
status=$?
printf '%s\n' "$jobs"
ended=$(printf '%s\n' "$jobs" | awk -F '[<>[]' '/^Job <.*, Status <(DONE|EXIT)>/ && !seen[$2]++ { print $2 }')
# shellcheck disable=SC2086 # One word for each id.
[ -z "$ended" ] || sh "${0%/*}/openlava-history.sh" 1 $ended
exit "$status"
