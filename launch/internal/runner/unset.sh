#!/bin/sh
# Runs the command that follows $1 and $2, without the variables that match a pattern in $1.
# Those that $2 names stay. Both are lists with spaces between their items.
set -f
slipway_patterns=$1 slipway_spared=$2
# PATH may be among them.
slipway_program=$3
case $(command -v "$3") in /*) slipway_program=$(command -v "$3") ;; esac
shift 3
for slipway_name in $(command -p awk 'BEGIN { for (name in ENVIRON) if (name ~ /^[A-Za-z_][A-Za-z0-9_]*$/) print name }'); do
	case " $slipway_spared " in *" $slipway_name "*) continue ;; esac
	for slipway_pattern in $slipway_patterns; do
		# shellcheck disable=SC2254
		case $slipway_name in $slipway_pattern) unset "$slipway_name" ;; esac
	done
done
exec "$slipway_program" "$@"
