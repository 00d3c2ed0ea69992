#!/bin/sh
# The part of the runtime that starts the MPI launcher, and finds out which rank failed first.
#
# shellcheck disable=SC2154,SC2034

# The scripts of a launcher's definition come after this file, and may replace these four hooks.
# docs/definitions.md describes them.
slipway_launcher_start() { slipway_start_ranks "$@"; }
slipway_launcher_rank() { :; }
slipway_launcher_ended() { :; }
slipway_launcher_aborted() { :; }

# Takes the words of the launch line, and gives the launcher's to its hook. slipway_prepare_launcher is in the job's
# settings. It may put another name into slipway_chosen.
slipway_call_launcher() {
	eval "slipway_find \"\${$((slipway_launcher_words + 1))}\""
	slipway_share
	slipway_chosen=$1
	slipway_prepare_launcher
	# The code holds only references such as "${2}", never the words themselves.
	slipway_options='' slipway_index=1
	while [ $((slipway_index += 1)) -le "$slipway_launcher_words" ]; do
		slipway_options="$slipway_options \"\${$slipway_index}\""
	done
	eval "set -- $slipway_options"
	slipway_launcher_start "$slipway_chosen" "$@"
}

# Prepares what the ranks share. Those on other nodes take this node's limits from SLIPWAY_LIMITS.
# shellcheck disable=SC3045
slipway_share() {
	command -p mkdir -p -m 700 -- "$slipway_ranks"
	command -p rm -f -- "$slipway_ranks/first" "$slipway_ranks/stopped"
	# A rank has one page of the table. Without getconf, this is the largest size in use.
	slipway_slot_size=$(command -p getconf PAGESIZE 2>/dev/null) || slipway_slot_size=65536
	(umask 077 && true >"$slipway_ranks/table" && echo "$slipway_slot_size" >"$slipway_ranks/slot-size") || exit
	slipway_name_node
	SLIPWAY_LIMITS="$(umask) $(ulimit -S -s) $(ulimit -S -c) $(ulimit -S -l) $(ulimit -S -n)"
	export SLIPWAY_LIMITS SLIPWAY_FIRST_HOST="$slipway_host" SLIPWAY_FIRST_NODE="$slipway_node"
	[ -n "$slipway_hostfile" ] || return 0
	export SLIPWAY_HOSTFILE
	(umask 077 && slipway_hosts >"$SLIPWAY_HOSTFILE") || exit
}

# Keeps a variable that a path needs, and that only the job has, for ranks that start without the environment.
slipway_carry() {
	(umask 077 && printf '%s\n' "$2" >"$slipway_ranks/variable.$1")
}

slipway_collect() {
	for slipway_file in "$slipway_ranks"/variable.*; do
		[ -f "$slipway_file" ] && IFS= read -r slipway_line <"$slipway_file" && export "${slipway_file##*.}=$slipway_line"
	done
}

# Ends the job, with the reason launcher, before any rank starts.
slipway_refuse() {
	slipway_record fault launcher
	slipway_fail "${2-1}" "$1"
}

# Becomes the launcher. Launchers mangle arguments, so each rank enters the job script and takes them from there.
slipway_start_ranks() {
	slipway_pick "$1" || slipway_refuse "the MPI launcher $1 is not found in PATH; a module may provide it" 127
	# A program that this node lacks may be where the launcher's options lead, and a wrapper may be missing. Rank 0 then does this.
	[ -z "$slipway_redirects" ] || [ -z "$slipway_executable" ] || [ -n "$slipway_user_wrapper" ] ||
		slipway_settle_outputs discard
	[ -z "$slipway_rounds" ] || slipway_oversee
	exec "$@" "${BASH:-/bin/sh}" "$slipway_dir/job.sh" rank ${slipway_task:+"$slipway_task"}
}

# Prints "RANK STATUS" if the job's standard error tells of a call of MPI_Abort. A launcher may kill
# such a rank before it can exit. A file that is appended to may hold the words of another run.
slipway_find_abort() {
	slipway_path=$slipway_dir/stderr$slipway_suffix
	[ -z "$slipway_redirects" ] || slipway_find_stderr
	[ -z "$slipway_append" ] && [ -f "$slipway_path" ] || return 0
	command -p tail -c 1000000 -- "$slipway_path" | slipway_launcher_aborted
} 2>/dev/null

# Succeeds if a rank has started, and has not exited with 0.
slipway_unfinished() {
	read -r slipway_slot_size <"$slipway_ranks/slot-size" || return
	case $(slipway_read_slot "$1") in '' | *"$slipway_nl"done*) return 1 ;; esac
} 2>/dev/null

# Gives the job the status of the rank that failed first: launchers exit with 1, or with a mixture.
slipway_judge_ranks() {
	[ ! -e "$slipway_ranks/stopped" ] || slipway_saw TERM
	[ -z "$slipway_stopped" ] || return 0
	slipway_first='' slipway_how=''
	[ ! -s "$slipway_ranks/first" ] || read -r slipway_first slipway_own slipway_how <"$slipway_ranks/first"
	set --
	# shellcheck disable=SC2046
	[ "$slipway_status" = 0 ] || set -- $(slipway_find_abort)
	# A rank that has exited 0 only quoted the message. An abort is the cause
	# of other ranks' exits, but not of another rank's crash.
	if [ $# = 2 ] && slipway_unfinished "$1" && { [ "$slipway_how" != killed ] || [ "$1" = "$slipway_first" ]; }; then
		slipway_first=$1 slipway_own=$(($2 & 255)) slipway_how=aborted
	fi
	[ -n "$slipway_first" ] || return 0
	slipway_record rank "$slipway_first" "$slipway_how"
	[ "$slipway_own" = 0 ] || slipway_status=$slipway_own
}
