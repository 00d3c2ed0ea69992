#!/bin/sh
# The hooks that the scripts of a scheduler's allocation.scripts may replace. docs/definitions.md describes them.
#
# shellcheck disable=SC2154

slipway_nodes() { return 1; }
slipway_end_time() { :; }
slipway_narrow() { :; }
slipway_keeper_start() { :; }
slipway_keeper_end() { :; }

slipway_open_terminal() {
	shift
	"$@"
}

slipway_on_node() {
	echo "slipway: the scheduler's definition has no slipway_on_node, with which to reach $1" >&2
	return 1
}

slipway_on_nodes() (
	slipway_rest=$1,
	shift
	while [ -n "$slipway_rest" ]; do
		slipway_on_node "${slipway_rest%%,*}" "$@" &
		slipway_rest=${slipway_rest#*,}
	done
	wait
)

slipway_start_step() {
	if [ "$1" = "$slipway_first_node" ]; then
		shift
		"$@"
	else
		slipway_on_node "$@"
	fi
}

# Prints its arguments as one line for sh.
slipway_quote() (
	slipway_line=''
	for slipway_rest; do
		slipway_line="$slipway_line '"
		while [ "${slipway_rest#*\'}" != "$slipway_rest" ]; do
			slipway_line="$slipway_line${slipway_rest%%\'*}'\\''"
			slipway_rest=${slipway_rest#*\'}
		done
		slipway_line="$slipway_line$slipway_rest'"
	done
	printf '%s\n' "${slipway_line# }"
)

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
