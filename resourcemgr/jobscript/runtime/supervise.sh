#!/bin/sh
# The part of the runtime that the scheduler starts. It claims the job, runs the job's steps in a subshell, and records
# how they end. The ordinary path uses builtins where it can, since each process shows in a short job.
#
# shellcheck disable=SC2154,SC2034

# Sets slipway_host to this node's host name, and slipway_node to what the scheduler calls it.
slipway_name_node() {
	read -r slipway_host </proc/sys/kernel/hostname || slipway_host=$(uname -n)
	slipway_identify_node
	: "${slipway_node:=$slipway_host}"
} 2>/dev/null

# Sets slipway_found to whichever name is in the earliest folder of PATH.
slipway_pick() {
	slipway_rest=$PATH:
	while [ -n "$slipway_rest" ]; do
		for slipway_name; do
			case $slipway_name in
			*/*) slipway_found=$slipway_name ;;
			*) slipway_found=${slipway_rest%%:*}/$slipway_name ;;
			esac
			[ -f "$slipway_found" ] && [ -x "$slipway_found" ] && return
		done
		slipway_rest=${slipway_rest#*:}
	done
	slipway_found=$1
	return 1
}

# A job that cannot keep its records must not run. A claim that is not empty is another copy's.
slipway_give_up() {
	[ "$1" = "$slipway_claim" ] && [ -s "$1" ] && return 125
	slipway_unwritable=$1
	echo "slipway: cannot write $1: is the disk full, or not mounted on this node?" >&2
	return 125
}

# Some schedulers enforce the time limit with USR2. ps prints [[DAYS-]HOURS:]MINUTES:SECONDS.
# That of procps 4.0.2 can take a process in its first 10 ms for 441,077,234 days old.
slipway_overran() {
	[ "$slipway_walltime" != 0 ] && ps -o etime= -p $$ | awk -F '[-:]' -v limit="$slipway_walltime" '
		{ ran = $NF + 60 * $(NF - 1) + (NF > 2 ? 3600 * $(NF - 2) : 0) + (NF > 3 ? 86400 * $1 : 0) }
		END { exit ran < limit || ran > 1e12 }'
} 2>/dev/null

slipway_saw() {
	slipway_record saw "$1"
	slipway_woken=1
	case $1 in
	TERM) slipway_stopped=1 ;;
	"$slipway_stop")
		slipway_record stop "$1"
		slipway_stopped=1
		;;
	USR2) ! slipway_overran || slipway_stopped=1 ;;
	esac
	case $slipway_child in
	'') ;;
	starting) slipway_missed="$slipway_missed $1" ;;
	*) kill -s "$1" "$slipway_child" 2>/dev/null ;;
	esac
}

# The shell's report of a death by signal, such as "Killed", lands in the journal.
# It is all that tells SIGKILL from exit 137. The program runs in the foreground
# if it can, because in the background it would ignore INT and QUIT.
slipway_run() {
	if [ -n "$slipway_stopped" ]; then
		slipway_status=143
	elif [ -z "$slipway_forward" ]; then
		(slipway_prepare)
		slipway_status=$?
	else
		slipway_child=starting slipway_missed=''
		(slipway_prepare) &
		slipway_child=$! slipway_woken=1
		for slipway_name in $slipway_missed; do
			kill -s "$slipway_name" "$slipway_child" 2>/dev/null
		done
		while [ -n "$slipway_woken" ]; do
			slipway_woken=
			wait "$slipway_child"
			slipway_waited=$?
			[ "$slipway_waited" = 127 ] && [ -n "$slipway_status" ] || slipway_status=$slipway_waited
		done
		slipway_child=
	fi
} 9>&2 2>>"$slipway_journal"

# Runs the program once, and waits for the last of its output and of its ranks.
slipway_attend() {
	[ -z "$slipway_piped" ] || slipway_open_pipes
	slipway_run
	[ -z "$slipway_launched" ] || slipway_launcher_ended
	[ -z "$slipway_label" ] || slipway_await_labels
	slipway_close_pipes
	[ -z "$slipway_redirects" ] || slipway_settle_outputs restore
}

# Succeeds in a task that is there only because the scheduler's arrays are plain ranges.
slipway_fills_gap() {
	case " ${slipway_only_tasks-$slipway_task} " in *" $slipway_task "*) return 1 ;; esac
}

# Claims the job, unless it is cancelled or another copy has it.
slipway_begin() {
	slipway_umask=${SLIPWAY_UMASK:-$(umask)}
	unset SLIPWAY_UMASK
	umask 077
	slipway_child='' slipway_stopped='' slipway_status='' slipway_signal='' slipway_lost='' slipway_copier=''
	[ ! -e "$slipway_dir/cancelled" ] || return 125
	slipway_claim || slipway_give_up "$slipway_claim"
}

slipway_trap_signals() {
	# CONT is here because Slurm sends it just before it ends a job.
	for slipway_name in HUP INT QUIT TERM USR1 USR2 ALRM XCPU CONT; do
		# shellcheck disable=SC2064
		trap "slipway_saw $slipway_name" "$slipway_name"
	done
}

slipway_supervise() {
	slipway_identify
	slipway_locate
	! slipway_fills_gap || return 0
	slipway_begin || return
	slipway_trap_signals
	slipway_unset
	slipway_name_node
	slipway_record start "$slipway_node" || slipway_give_up "$slipway_journal" || return
	slipway_notify
	# Slipway writes this file and then reads the journal, so one of the two sees the other.
	[ ! -e "$slipway_dir/cancelled" ] || slipway_saw TERM
	if [ -n "$slipway_rounds" ]; then slipway_repeat; else slipway_attend; fi
	[ -z "$slipway_launched" ] || slipway_judge_ranks
	[ "$slipway_status" -le 128 ] || slipway_signal=$(kill -l "$slipway_status" 2>/dev/null)
	slipway_measures=''
	! slipway_worth_measuring || ! slipway_record measuring '' || slipway_measures=1
	slipway_record end "$slipway_status" "$slipway_signal"
	slipway_notify
	slipway_judge_job
	slipway_status=$?
	[ -n "${slipway_sourced-}" ] || slipway_measure_job "$slipway_status"
	return "$slipway_status"
}

# Returns the status for the scheduler. That must not start the dependants of a job that was stopped, that lost
# output, or whose setup left before the program.
slipway_judge_job() {
	[ "$slipway_status" = 0 ] || return "$slipway_status"
	[ -z "$slipway_stopped" ] || return 143
	[ -z "$slipway_lost" ] || return 125
	[ -z "$slipway_login" ] || command -p grep -q '^@run' "$slipway_journal"
}
