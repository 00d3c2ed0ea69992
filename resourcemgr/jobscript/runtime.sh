#!/bin/sh
# The end of every job script. What comes before sets the slipway_* variables,
# defines the functions that hold the launch's own text, and adds those of the
# other files here that the launch needs.
#
# The script is entered up to three ways: by the scheduler, to supervise; by the
# login shell, once setup has run; and by the MPI launcher, once for each rank.
# The ordinary path uses only builtins, since each process shows in a short job.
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

slipway_name_node() {
	slipway_identify_node
	[ -n "$slipway_node" ] || read -r slipway_node </proc/sys/kernel/hostname || slipway_node=$(uname -n)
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
	[ -z "$slipway_child" ] || kill -s "$1" "$slipway_child" 2>/dev/null
}

# The shell's report of a death by signal, such as "Killed", lands in the journal.
# It is all that tells SIGKILL from exit 137. The program runs in the foreground
# if it can, because in the background it would ignore INT and QUIT.
slipway_attend() {
	if [ -n "$slipway_stopped" ]; then
		slipway_status=143
	elif [ -z "$slipway_forward" ]; then
		(slipway_prepare 2>&9 9>&-)
		slipway_status=$?
	else
		(slipway_prepare 2>&9 9>&-) &
		slipway_child=$! slipway_woken=1
		while [ -n "$slipway_woken" ]; do
			slipway_woken=
			wait "$slipway_child"
			slipway_waited=$?
			[ "$slipway_waited" = 127 ] && [ -n "$slipway_status" ] || slipway_status=$slipway_waited
		done
		slipway_child=
	fi
} 9>&2 2>>"$slipway_journal"

slipway_supervise() {
	slipway_identify
	slipway_locate
	slipway_umask=${SLIPWAY_UMASK:-$(umask)}
	unset SLIPWAY_UMASK
	umask 077
	slipway_child='' slipway_stopped='' slipway_status='' slipway_signal=''
	[ ! -e "$slipway_dir/cancelled" ] || return 125
	slipway_claim || slipway_give_up "$slipway_claim" || return
	# CONT is here because Slurm sends it just before it ends a job.
	for slipway_name in HUP INT QUIT TERM USR1 USR2 ALRM XCPU CONT; do
		# shellcheck disable=SC2064
		trap "slipway_saw $slipway_name" "$slipway_name"
	done
	slipway_name_node
	slipway_record start "$slipway_node" || slipway_give_up "$slipway_journal" || return
	slipway_notify
	# Slipway writes this file and then reads the journal, so one of the two sees the other.
	[ ! -e "$slipway_dir/cancelled" ] || slipway_saw TERM
	if [ -n "$slipway_rounds" ]; then slipway_repeat; else slipway_attend; fi
	[ -z "$slipway_label" ] || slipway_drain
	[ "$slipway_status" -le 128 ] || slipway_signal=$(kill -l "$slipway_status" 2>/dev/null)
	slipway_record end "$slipway_status" "$slipway_signal"
	slipway_notify
	# The scheduler must not start the dependants of a job that was stopped, or
	# whose setup left before the program.
	[ "$slipway_status" = 0 ] || return "$slipway_status"
	[ -z "$slipway_stopped" ] || return 143
	[ -z "$slipway_login" ] || command -p grep -q '^@run' "$slipway_journal"
}

slipway_export() {
	unset SLIPWAY_RANK
	slipway_environment
	export SLIPWAY_JOB="$slipway_mark" SLIPWAY_JOB_ID="${slipway_folder%.*}" SLIPWAY_TASK="$slipway_task"
	[ -n "$slipway_task" ] || unset SLIPWAY_TASK
}

slipway_prepare() {
	[ -n "$slipway_terminal" ] ||
		exec </dev/null >>"$slipway_dir/stdout$slipway_suffix" 2>>"$slipway_dir/stderr$slipway_suffix"
	umask "$slipway_umask"
	# $$ is the supervisor's pid, not this subshell's.
	if cd -P /proc/self 2>/dev/null; then
		slipway_pid=${PWD##*/}
		cd "$OLDPWD" 2>/dev/null || cd / || exit
	else
		slipway_pid=$(exec sh -c 'echo "$PPID"')
	fi
	slipway_export
	slipway_enter
	slipway_files
	if [ -n "$slipway_in" ]; then
		[ -r "$slipway_in" ] || slipway_fail 1 "cannot read the input file $slipway_in"
		exec <"$slipway_in"
	fi
	[ -z "$slipway_out$slipway_err$slipway_merge" ] || slipway_redirect
	[ -z "$slipway_login" ] || slipway_set_up program
	slipway_start
}

slipway_fail() {
	printf 'slipway: %s\n' "$2" >&2
	exit "$1"
}

slipway_cd() {
	CDPATH='' cd -- "$1" 2>/dev/null || slipway_fail 1 "cannot enter the folder $1"
}

slipway_start() {
	slipway_before
	slipway_move
	slipway_record run "$slipway_pid"
	slipway_launch
}

# A bare name is looked for in PATH, and then in the folder.
slipway_exec() {
	slipway_file=$1
	shift
	case $slipway_file in
	-*) slipway_file=./$slipway_file ;;
	*/*) ;;
	*) [ ! -f "./$slipway_file" ] || slipway_pick "$slipway_file" || slipway_file=./$slipway_file ;;
	esac
	if ! slipway_pick "$slipway_file"; then
		[ ! -e "$slipway_file" ] || slipway_fail 126 "$slipway_file is not a program that you may run; chmod +x makes a script one"
		slipway_fail 127 "the program $slipway_file is not found, in PATH or from $PWD"
	fi
	export SLIPWAY_RANK="$slipway_rank"
	slipway_wrap "$slipway_file" "$@"
}

slipway_become() {
	if [ -n "$slipway_label" ]; then
		slipway_label
		! slipway_pick stdbuf || set -- "$slipway_found" -oL -eL "$@"
	fi
	exec "$@"
}

slipway_main() {
	slipway_rank=0 slipway_pid=$$ slipway_task=${2-}
	if [ -z "$slipway_shell" ]; then
		slipway_pick bash /bin/bash || slipway_found=/bin/sh
		slipway_shell=$slipway_found
	fi
	slipway_locate
	case ${1-} in
	program)
		slipway_export
		slipway_start
		;;
	rank)
		# Launchers that go through ssh bring neither the environment nor the folder.
		if [ "${SLIPWAY_JOB-}" != "$slipway_mark" ]; then
			slipway_collect
			slipway_export
			slipway_enter
			[ -z "$slipway_login" ] || slipway_set_up remote
			slipway_move
		fi
		slipway_rank
		;;
	remote)
		slipway_export
		slipway_move
		slipway_rank
		;;
	*) slipway_supervise ;;
	esac
}

slipway_main "$@"
