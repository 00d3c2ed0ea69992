#!/bin/sh
# Runs a build's command with further compiler flags.
#
#   flags.sh 'VARIABLE...' FLAGS COMMAND...
#
# A Makefile's "CFLAGS = -O2" replaces the environment's, and "make CFLAGS=..." would drop the Makefile's -I and -D.
# But GNU make reads the files in MAKEFILES first, and appends a pattern's variable only as it runs a recipe.
variables=$1
export SLIPWAY_BUILD_FLAGS="$2"
shift 2
for variable in $variables; do
	eval "export $variable=\"\${$variable:+\$$variable }\$SLIPWAY_BUILD_FLAGS\""
done

# MAKEFILES is split at spaces, which TMPDIR may have.
rules=$(mktemp /tmp/slipway-flags.XXXXXX) || exec "$@"
trap 'rm -f "$rules"' EXIT
trap 'exit 143' HUP INT TERM
# shellcheck disable=SC2016
{
	for variable in $variables; do
		# Without "private", each prerequisite would inherit the flags and add them again.
		printf '%%: private %s += $(SLIPWAY_BUILD_FLAGS)\n' "$variable"
	done
	# Makefiles find their own folder by the first word of this list.
	echo 'MAKEFILE_LIST := $(filter-out $(lastword $(MAKEFILE_LIST)),$(MAKEFILE_LIST))'
} >"$rules"
MAKEFILES="${MAKEFILES:+$MAKEFILES }$rules" "$@"
