#!/bin/sh
# The part of the runtime that is one rank. It stays as the program's parent, since only a parent
# learns how a process ended. It passes on no signal: launchers and schedulers signal the process
# group, and Slipway signals the program itself.
#
# shellcheck disable=SC2154,SC2034

# Some launchers start ranks with TERM blocked. A shell cannot undo that, so the script starts
# again through GNU env 8.31 or later, or else through Perl.
slipway_unblock() {
	[ -r /proc/$$/status ] || return 0
	while read -r slipway_name slipway_rest && [ "$slipway_name" != SigBlk: ]; do :; done </proc/$$/status
	case $slipway_rest in *[!0]*) ;; *) return 0 ;; esac
	set -- "${BASH:-/bin/sh}" "$slipway_dir/job.sh" unblocked "$slipway_task"
	! /usr/bin/env --default-signal true 2>/dev/null || exec /usr/bin/env --default-signal "$@"
	# shellcheck disable=SC2016
	! slipway_pick perl || exec perl -MPOSIX -e 'sigprocmask(SIG_SETMASK, POSIX::SigSet->new); exec @ARGV' "$@"
}

# Makes up for what a launcher has copied from the job's first node, or has failed to.
# shellcheck disable=SC3045
slipway_settle() {
	slipway_name_node
	[ "$slipway_host" != "${SLIPWAY_FIRST_HOST-$slipway_host}" ] || return 0
	if [ "$slipway_node" = "$SLIPWAY_FIRST_NODE" ]; then
		case $slipway_node in *.*) slipway_node=$slipway_host ;; *) slipway_node=${slipway_host%%.*} ;; esac
	fi
	case ${HOSTNAME-} in "$SLIPWAY_FIRST_HOST" | "$SLIPWAY_FIRST_NODE") HOSTNAME=$slipway_host ;; esac
	[ -d "${TMPDIR:-/}" ] || unset TMPDIR
	# shellcheck disable=SC2086
	set -- $SLIPWAY_LIMITS
	umask "$1"
	ulimit -S -s "$2"
	ulimit -S -c "$3"
	ulimit -S -l "$4"
	ulimit -S -n "$5"
} 2>/dev/null

# Sets slipway_spare to a free descriptor. Hydra may leave all open, but a rank needs only PMI_FD.
slipway_find_spare() {
	for slipway_spare in 3 4 5 6 7 8 9; do
		[ -e "/dev/fd/$slipway_spare" ] || return 0
	done
	[ "${PMI_FD-}" != 9 ] || slipway_spare=8
}

# Moves standard error, which is the table, to this rank's slot. slots.go says why that is a whole page. The slot gets
# the line "@PID RANK NODE". Then comes "done" after an exit with 0, or the shell's report of a death by signal.
slipway_seek_slot() {
	command -p dd bs="$slipway_slot_size" seek="$slipway_rank" count=0 conv=notrunc </dev/null
} >&2 2>/dev/null

# slipway_read_slot RANK prints what a slot holds.
slipway_read_slot() {
	command -p dd if="$slipway_ranks/table" bs="$slipway_slot_size" skip="$1" count=1 | LC_ALL=C command -p tr -d '\000'
} 2>/dev/null

slipway_record_rank() {
	slipway_find_pid
	printf '@%-15s%s %s\n' "$slipway_pid" "$slipway_rank" "$slipway_node" >&2
}

slipway_rank_program() {
	export SLIPWAY_RANK_FILE="$slipway_ranks/table" SLIPWAY_RANK_OFFSET=$((slipway_rank * slipway_slot_size))
	[ -z "$slipway_label" ] || slipway_connect_labels
	umask "$slipway_umask"
	slipway_exec "$@"
}

# Runs with the table for its standard error, and the rank's own on slipway_spare.
slipway_run_rank() {
	slipway_seek_slot || {
		slipway_status=$?
		[ "$slipway_status" -gt 128 ] || slipway_status=''
		return
	}
	eval "(slipway_record_rank; slipway_rank_program \"\$@\" 2>&$slipway_spare $slipway_spare>&-)"
	slipway_status=$?
	[ "$slipway_status" != 0 ] || echo 'done' >&2
}

# The first rank to fail makes the file. One that dies of the launcher's HUP, KILL or TERM has not failed by itself.
slipway_claim_failure() {
	case $slipway_told:$slipway_status in *:0 | 1:129 | 1:137 | 1:143) return ;; esac
	set -C
	echo "$slipway_rank $slipway_status $slipway_how" >"$slipway_ranks/first"
} 2>/dev/null

# As in slipway_run, only the shell's report tells a death by signal from an exit with 128 or more.
slipway_rank() {
	slipway_identify_rank
	case $slipway_rank in *[!0-9]* | 0?*) slipway_fail 125 "the launcher gives $slipway_rank for a rank's number" ;; esac
	slipway_settle
	slipway_find_spare
	slipway_umask=$(umask) slipway_status='' slipway_told='' slipway_how=exited
	umask 077
	trap 'slipway_told=1' HUP TERM
	trap : INT QUIT USR1 USR2 ALRM XCPU
	read -r slipway_slot_size <"$slipway_ranks/slot-size" || slipway_fail 125 "cannot read $slipway_ranks on $slipway_node"
	[ -z "$slipway_label" ] || slipway_label_rank
	eval "slipway_run_rank \"\$@\" $slipway_spare>&2 2<>\"\$slipway_ranks/table\""
	if [ -z "$slipway_status" ]; then
		slipway_status=125
		echo "slipway: rank $slipway_rank cannot put itself on record in $slipway_ranks/table" >&2
	fi
	if [ "$slipway_status" -gt 128 ]; then
		case $(slipway_read_slot "$slipway_rank") in *"$slipway_nl"*) slipway_how=killed ;; esac
	fi
	slipway_claim_failure
	[ -z "$slipway_label" ] || slipway_await_rank_labels
	[ "$slipway_how" = exited ] || slipway_die "$(kill -l "$slipway_status")"
	slipway_worth_measuring || exit "$slipway_status"
	# The figures go into the second half of the rank's slot.
	slipway_measure "$slipway_status" rank "$slipway_ranks/table" $((slipway_rank * slipway_slot_size + slipway_slot_size / 2))
}

# Dies of the program's signal, so that the launcher acts as it would without this script.
slipway_die() {
	# A core of this shell would replace the program's.
	# shellcheck disable=SC3045
	ulimit -c 0
	trap - "$1"
	kill -s "$1" $$
} 2>/dev/null
