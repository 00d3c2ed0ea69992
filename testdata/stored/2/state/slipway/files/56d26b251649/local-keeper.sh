#!/bin/sh
# An allocation on this machine has a core for each thread of its ranks, or else all that the machine has.
#
# shellcheck disable=SC2154

slipway_nodes() {
	if [ "$slipway_ranks" != 0 ]; then
		echo "$(uname -n) $((slipway_ranks * slipway_threads))"
	else
		echo "$(uname -n) $(getconf _NPROCESSORS_ONLN)"
	fi
}

# A laptop's own name may not resolve.
slipway_narrow() {
	awk -v ranks="$slipway_ranks" 'BEGIN { while (ranks-- > 0) print "localhost" }' >"$slipway_hosts"
}
