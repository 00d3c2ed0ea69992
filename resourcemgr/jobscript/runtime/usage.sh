#!/bin/sh
# The part of the runtime that records what the program has used. Linux tells only a process's parent of its peak
# memory, by a call that shells lack. So the parent's last act is to become usage.pl.
#
# shellcheck disable=SC2154,SC2034

# Succeeds if this shell's children have used 50 ms of CPU time, or it has run for a second. A shorter job is spared
# the further program. Both files count in hundredths of a second.
slipway_worth_measuring() {
	[ -x /usr/bin/perl ] && read -r slipway_rest </proc/self/stat && read -r slipway_now slipway_word </proc/uptime || return
	# shellcheck disable=SC2086
	set -- ${slipway_rest##*") "}
	[ $# -ge 20 ] || return
	[ $((${14} + ${15})) -ge 5 ] || [ $((${slipway_now%.*}${slipway_now#*.} - ${20})) -ge 100 ]
} 2>/dev/null

# slipway_measure STATUS ARGUMENT... ends this shell with a status, by way of usage.pl.
slipway_measure() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU XFSZ
	exec /usr/bin/env -i /usr/bin/perl -e "$slipway_usage_code" -- "$@"
}

# slipway_measure_job STATUS returns only if the job is not to be measured. A script that reads the job script into its
# own shell sets slipway_sourced, and calls this when it has nothing left to do.
slipway_measure_job() {
	[ -n "$slipway_measures" ] || return 0
	[ -z "$slipway_launched" ] || slipway_measure "$1" job "$slipway_journal" "$slipway_ranks/table" "$slipway_rank_count"
	slipway_measure "$1" job "$slipway_journal"
}
