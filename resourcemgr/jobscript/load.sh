#!/bin/sh
# The end of a job's settings file. It reads the runtime, and has what it takes to record that the runtime
# cannot be read. Each job has a copy of this file, so all else belongs in the runtime.
#
# shellcheck disable=SC2154,SC2034

slipway_record() {
	printf '@%s %s%s\n' "$1" "$2" "${3:+ $3}" >>"$slipway_journal"
}

# An empty file in the inbox tells Slipway to read the journal.
slipway_notify() {
	true >"$slipway_note${slipway_task:+@$slipway_task}"
} 2>/dev/null

slipway_locate() {
	slipway_suffix=${slipway_task:+.$slipway_task}
	slipway_journal=$slipway_dir/journal$slipway_suffix
	slipway_ranks=$slipway_dir/ranks$slipway_suffix
	slipway_mark=$slipway_folder${slipway_task:+@$slipway_task}
}

# A requeued job keeps its id and may run again. A second copy has another id.
slipway_claim() {
	slipway_claim=$slipway_dir/started$slipway_suffix
	set -C
	if ! printf '%s\n' "$slipway_id" >"$slipway_claim"; then
		set +C
		read -r slipway_owner <"$slipway_claim" && [ "$slipway_owner" = "$slipway_id" ] || return
		# This renews its time. Emptied by a script that is then killed, it would bar the next attempt.
		printf '%s\n' "$slipway_id" 1<>"$slipway_claim"
		slipway_append=1
	fi
	set +C
} 2>/dev/null

# The runtime's last lines replace this function, so it runs only if the runtime is missing, cut short or faulty.
slipway_main() {
	slipway_complaint="slipway: cannot load $slipway_runtime on $(uname -n): is it removed, or not mounted there?"
	printf '%s\n' "$slipway_complaint" >&2
	umask 077
	if [ "${1-batch}" != batch ]; then
		# The job is running, and this is a rank. The fault fails the job even if the launcher exits with 0.
		slipway_task=${2-}
		slipway_locate
		slipway_record fault runtime
		return 127
	fi
	slipway_identify
	slipway_locate
	[ ! -e "$slipway_dir/cancelled" ] && slipway_claim || return 125
	printf '%s\n' "$slipway_complaint" >>"$slipway_dir/stderr$slipway_suffix"
	slipway_status=127
	slipway_record start "$(uname -n)"
	slipway_record fault runtime
	slipway_record end "$slipway_status"
	slipway_notify
	return "$slipway_status"
}

# With command, the shell outlives a file that it cannot read.
# shellcheck source=/dev/null
command . "$slipway_runtime" || :
