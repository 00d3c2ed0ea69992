#!/bin/sh
# Runs within a launch's wrapper, and starts a profiler or a debugger there.
#
#   inside.sh TOOL JOB_FOLDER NAME=VALUE... -- COMMAND...
#
# It sets the variables that the tool needs again, since a wrapper may clean the environment.
refuse() {
	printf 'slipway: %s\n' "$2" >&2
	exit "$1"
}

[ -w "$2" ] || refuse 125 "$1 runs within the wrapper, which hides $2 or makes it read-only; have it bind that folder"
slipway_tool=$1
shift 2
while [ "$1" != -- ]; do
	export "${1?}"
	shift
done
shift
# A pid in here may mean another process outside, so none is put on record.
unset SLIPWAY_RANK_OFFSET
command -v "$1" >/dev/null || refuse 127 "$slipway_tool runs within the wrapper, where $1 is not found"
exec "$@"
