#!/bin/sh
# Runs bsub only if the site counts memory in the unit that the job script was written in.
# LSF would take the bare number in its own unit, and kill the job or never start it.
#
#   lsf-unit.sh UNIT UNIT_IF_UNSET COMMAND...     (UNIT_IF_UNSET is - if that is not known)
unit=$1 site=$2 settings=${LSF_ENVDIR:-/etc}/lsf.conf
shift 2
if [ -r "$settings" ] && ! grep -qi '^[#[:space:]]*include[[:space:]]*"' "$settings"; then
	named=$(sed -n 's/^[[:space:]]*LSF_UNIT_FOR_LIMITS[[:space:]]*=[[:space:]"]*\([KMGTPEkmgtpe]\).*/\1B/p' "$settings" |
		tail -n 1 | tr '[:lower:]' '[:upper:]')
	site=${named:-$site}
	if [ "$site" != - ] && [ "$site" != "$unit" ]; then
		echo "the manager's attribute memoryUnit is $unit, but by $settings it must be $site" >&2
		exit 1
	fi
fi
exec "$@"
