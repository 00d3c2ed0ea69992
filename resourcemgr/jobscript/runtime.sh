#!/bin/sh
# The second half of every job script. The first half sets the slipway_*
# variables and defines the functions that hold the launch's own text.
#
# The script is entered up to three ways: by the scheduler, to supervise; by the
# login shell, once setup has run; and by the MPI launcher, once for each rank.
# The ordinary path uses only builtins, since each process shows in a short job.
#
# shellcheck disable=SC2154

slipway_record() {
	printf '@%s\n' "$*" >>"$slipway_journal"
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
		printf '%s\n' "$slipway_id" >"$slipway_claim"
		slipway_append=1
	fi
	set +C
} 2>/dev/null

slipway_saw() {
	slipway_record saw "$1"
	slipway_woken=1
	[ "$1" != TERM ] || slipway_stopped=1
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
	slipway_umask=$(umask)
	umask 077
	slipway_child='' slipway_stopped='' slipway_status='' slipway_signal=''
	[ ! -e "$slipway_dir/cancelled" ] || return 125
	if ! slipway_claim; then
		[ -s "$slipway_claim" ] || echo "slipway: cannot write $slipway_claim: is the disk full, or not mounted on this node?" >&2
		return 125
	fi
	# CONT is here because Slurm sends it just before it ends a job.
	for slipway_name in HUP INT QUIT TERM USR1 USR2 ALRM XCPU CONT; do
		# shellcheck disable=SC2064
		trap "slipway_saw $slipway_name" "$slipway_name"
	done
	slipway_name_node
	slipway_record start "$slipway_node"
	slipway_notify
	slipway_attend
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
	slipway_export
	slipway_enter
	slipway_files
	[ -z "$slipway_in" ] || exec <"$slipway_in"
	[ -z "$slipway_out$slipway_err$slipway_merge" ] || slipway_redirect
	slipway_set_up program
	slipway_start
}

slipway_cd() {
	CDPATH='' cd -- "$1" 2>/dev/null && return
	printf 'slipway: cannot enter the folder %s\n' "$1" >&2
	exit 1
}

# Sets slipway_path to where a stream goes, and makes that file ready.
slipway_output() {
	case $1 in
	'') slipway_path=$slipway_dir/$2$slipway_suffix && return ;;
	/*) slipway_path=$1 ;;
	*) slipway_path=$PWD/$1 ;;
	esac
	[ -d "${slipway_path%/*}/" ] || command -p mkdir -p -- "${slipway_path%/*}"
	[ ! -d "$slipway_path" ] || slipway_path=${slipway_path%/}/$slipway_folder$slipway_suffix.$2
	[ -n "$slipway_append" ] || true >"$slipway_path" || exit
}

slipway_redirect() {
	slipway_output "$slipway_out" stdout
	slipway_out=$slipway_path
	[ "${slipway_err:+named}$slipway_merge" = 1 ] || slipway_output "$slipway_err" stderr
	exec >>"$slipway_out" 2>>"$slipway_path"
	umask 077
	printf '%s\0' "$slipway_out" "$slipway_path" >"$slipway_dir/paths$slipway_suffix"
	slipway_notify
	umask "$slipway_umask"
}

# Adds lines for the login shell, which stops if the last of them fails.
slipway_step() {
	for slipway_line; do
		slipway_code=$slipway_code$slipway_line$slipway_nl
	done
	slipway_code=$slipway_code$slipway_nl$slipway_check$slipway_nl
}

# Hands over to the login shell, which comes back to this script at stage $1.
# What its profile prints is dropped, and what it does to PATH and the folder is undone.
# shellcheck disable=SC2016
slipway_set_up() {
	[ -n "$slipway_login" ] || return 0
	export SLIPWAY_PATH="$PATH" SLIPWAY_CWD="$PWD" SLIPWAY_SH="${BASH:-/bin/sh}" SLIPWAY_SCRIPT="$slipway_dir/job.sh"
	slipway_return='exec "$SLIPWAY_SH" "$SLIPWAY_SCRIPT" '"$1 $slipway_task"
	# Within -c, csh runs on past an exit.
	slipway_code='' slipway_check='if ($status) exec false'
	case $slipway_shell in *csh)
		slipway_setup
		exec "$slipway_shell" -c "$slipway_code$slipway_return"
		;;
	esac
	if ! slipway_pick "$slipway_shell"; then
		printf 'slipway: the shell %s is not on this node\n' "$slipway_shell" >&2
		exit 127
	fi
	slipway_check='slipway_status=$?; [ "$slipway_status" = 0 ] || exit "$slipway_status"'
	slipway_step 'exec 1>&7 2>&8 7>&- 8>&-; PATH=$SLIPWAY_PATH:$PATH; cd "$SLIPWAY_CWD"'
	slipway_setup
	exec "$slipway_found" -l -c "$slipway_code$slipway_return" setup 7>&1 8>&2 >/dev/null 2>&1
}

slipway_start() {
	slipway_before
	slipway_move
	# $$ is the supervisor's pid, not this subshell's.
	{ read -r slipway_pid slipway_rest </proc/self/stat; } 2>/dev/null || slipway_pid=$(exec sh -c 'echo "$PPID"')
	slipway_record run "$slipway_pid"
	slipway_launch
}

# Launchers mangle arguments, so each starts this script and the rank takes them from here.
slipway_share() {
	command -p mkdir -p -m 700 -- "$slipway_ranks"
	[ -n "$slipway_hostfile" ] || return 0
	export SLIPWAY_HOSTFILE="$slipway_dir/hosts$slipway_suffix"
	(umask 077 && slipway_hosts >"$SLIPWAY_HOSTFILE") || exit
}

# Under Hydra inside Slurm, SLURM_PROCID is not the rank, so it comes last.
slipway_rank() {
	slipway_rank=${MV2_COMM_WORLD_RANK:-${OMPI_COMM_WORLD_RANK:-${PMIX_RANK:-${PMI_RANK:-${PMI_ID:-${SLURM_PROCID:-0}}}}}}
	slipway_umask=$(umask)
	umask 077
	slipway_name_node
	printf '%s %s\n' "$slipway_node" "$$" >"$slipway_ranks/$slipway_rank"
	umask "$slipway_umask"
	slipway_program
}

slipway_tag() {
	trap '' HUP INT QUIT TERM USR1 USR2
	while IFS= read -r slipway_line || [ -n "$slipway_line" ]; do
		printf '[%s] %s\n' "$slipway_rank" "$slipway_line"
	done <"$1"
	command -p rm -f -- "$1"
}

# Named pipes, unlike a pipeline, leave the program its pid and exit status.
slipway_label() {
	slipway_pipe=$slipway_ranks/$slipway_rank
	command -p rm -f -- "$slipway_pipe.out" "$slipway_pipe.err"
	command -p mkfifo -m 600 -- "$slipway_pipe.out" "$slipway_pipe.err" || exit
	(
		slipway_tag "$slipway_pipe.out" &
		slipway_tag "$slipway_pipe.err" >&2 &
	)
	exec >"$slipway_pipe.out" 2>"$slipway_pipe.err"
	export PYTHONUNBUFFERED=1 GFORTRAN_UNBUFFERED_PRECONNECTED=y
}

# Gives the last tagged lines up to two seconds to arrive.
slipway_drain() {
	slipway_rest=100
	while set -- "$slipway_ranks"/*.[oe][ur][tr] && [ -p "$1" ] && [ $((slipway_rest -= 1)) -gt 0 ]; do
		command -p sleep 0.02
	done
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
	set -- "$slipway_file" "$@"
	export SLIPWAY_RANK="$slipway_rank"
	if [ -n "$slipway_label" ]; then
		slipway_label
		! slipway_pick stdbuf || set -- "$slipway_found" -oL -eL "$@"
	fi
	exec "$@"
}

slipway_main() {
	slipway_rank=0 slipway_task=${2-}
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
			slipway_export
			slipway_enter
			slipway_set_up remote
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
