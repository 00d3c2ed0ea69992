#!/bin/sh
# An allocation on this machine has a core for each thread of its ranks, or else all that the machine has.
#
# shellcheck disable=SC2154

slipway_nodes() {
	if [ "$slipway_ranks" != 0 ]; then
		echo "$(uname -n) $((slipway_ranks * slipway_threads))"
	else
		slipway_count=$(getconf _NPROCESSORS_ONLN)
		echo "$(uname -n) $((slipway_count > slipway_setting_ranks ? slipway_count : slipway_setting_ranks))"
	fi
}

# A laptop's own name may not resolve.
slipway_narrow() {
	awk -v ranks="$slipway_ranks" 'BEGIN { while (ranks-- > 0) print "localhost" }' >"$slipway_hosts"
}
