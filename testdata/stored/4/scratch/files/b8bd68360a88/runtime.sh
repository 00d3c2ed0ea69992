#!/bin/sh
# Slipway's runtime. Job scripts read this file, so keep it while any job is live.

# The part of the runtime that has the commands of a job script: one for each kind of step in slipway_job.
#
# A job goes through slipway_job several times: at its start, again when the login shell has run its setup, and in
# each rank. Each pass skips the steps that have been taken for it. slipway_main says which those are.
#
# shellcheck disable=SC2154,SC2034

# slipway_take_steps first-node|rank SKIPPED_STEPS
slipway_take_steps() {
	slipway_role=$1 slipway_skipped=$2 slipway_code=''
	if slipway_due export; then
		unset SLIPWAY_RANK SLIPWAY_RANK_FILE SLIPWAY_RANK_OFFSET
		slipway_export_identity
	fi
	# The launcher's options may name this file, which slipway_share fills.
	[ "$slipway_role" = rank ] || [ -z "$slipway_hostfile" ] || SLIPWAY_HOSTFILE=$slipway_dir/hosts$slipway_suffix
	slipway_job
}

# Succeeds unless this pass skips a step. The job script asks by itself before a step that reads a variable, since
# the variable may be unset where the step is skipped.
slipway_due() {
	case " $slipway_skipped " in *" $1 "*) return 1 ;; esac
}

slipway_export_identity() {
	export SLIPWAY_JOB="$slipway_mark" SLIPWAY_JOB_ID="${slipway_folder%.*}" SLIPWAY_TASK="$slipway_task"
	[ -n "$slipway_task" ] || unset SLIPWAY_TASK
}

# slipway_export NAME=VALUE sets a variable, other than those that tell which job this is.
slipway_export() {
	slipway_due export || return 0
	export "${1?}"
	slipway_export_identity
}

# slipway_default NAME=VALUE sets a variable that is unset or empty.
slipway_default() {
	slipway_due export || return 0
	eval "[ -n \"\${${1%%=*}-}\" ]" || export "${1?}"
}

# slipway_cd FOLDER enters the job's folder. Outside slipway_job, as in a launcher's hooks, it is never skipped.
slipway_cd() {
	slipway_due cd || return 0
	slipway_enter "$1"
}

slipway_enter() {
	CDPATH='' cd -- "$1" 2>/dev/null ||
		slipway_fail 1 "cannot enter the folder $1 on $(command -p uname -n); cwd must be a folder that is mounted there"
}

# slipway_streams [stdin=FILE] [stdout=FILE] [stderr=FILE] [merge] connects the files that the user named.
slipway_streams() {
	slipway_due streams || return 0
	slipway_in='' slipway_out='' slipway_err='' slipway_out_name='' slipway_err_name='' slipway_merge=''
	for slipway_word; do
		case $slipway_word in
		stdin=*) slipway_in=${slipway_word#*=} ;;
		stdout=*) slipway_out=${slipway_word#*=} ;;
		stderr=*) slipway_err=${slipway_word#*=} ;;
		stdoutName=*) slipway_out_name=${slipway_word#*=} ;;
		stderrName=*) slipway_err_name=${slipway_word#*=} ;;
		merge) slipway_merge=1 ;;
		esac
	done
	if [ -n "$slipway_in" ]; then
		[ -r "$slipway_in" ] || slipway_fail 1 "cannot read the input file $slipway_in"
		if [ -n "$slipway_launched" ]; then slipway_name_input "$slipway_in"; else exec <"$slipway_in"; fi
	fi
	[ -z "$slipway_redirects" ] || slipway_redirect
}

# slipway_setup LINE... adds a piece of code for the login shell. With the last of the job's $slipway_setups pieces,
# that shell takes over.
slipway_setup() {
	slipway_due setup || return 0
	[ -n "$slipway_code" ] || slipway_begin_setup
	slipway_add_setup "$@"
	[ $((slipway_setups -= 1)) -gt 0 ] || slipway_run_setup
}

# slipway_once COMMAND... runs on the job's first node, after setup.
slipway_once() {
	slipway_due once || return 0
	"$@" || exit
}

# slipway_move FOLDER enters the folder that the program runs in, if that is not the one of its setup.
slipway_move() {
	slipway_due move || return 0
	slipway_enter "$1"
}

# slipway_launch [LAUNCHER OPTION...] PROGRAM ARGUMENT... The launcher has $slipway_launcher_words of the words.
slipway_launch() {
	slipway_skipped=''
	if [ "$slipway_role" = rank ]; then
		shift "$slipway_launcher_words"
		slipway_rank "$@"
	else
		slipway_record run "$slipway_pid"
		if [ -n "$slipway_launched" ]; then slipway_call_launcher "$@"; else slipway_exec "$@"; fi
	fi
}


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


# The part of the runtime that runs a user's own script as the scheduler would have. The scheduler has read the script's
# directives and opened its output, so this leaves the folder and the descriptors as they are.
#
# shellcheck disable=SC2154,SC2034

# slipway_start_batch SCHEDULERS_COPY [ARGUMENT...] claims the job, and becomes supervisor.pl.
slipway_start_batch() {
	slipway_identify
	slipway_locate
	[ ! -e "$slipway_sibling" ] || command -p rm -f -- "$slipway_sibling"
	slipway_before_script || return
	if slipway_fills_gap; then
		slipway_after_script 0
		return 0
	fi
	slipway_begin || return
	slipway_name_node
	slipway_publish_streams
	slipway_record start "$slipway_node" || slipway_give_up "$slipway_journal" || return
	slipway_link_log
	slipway_notify
	# Slipway writes this file and then reads the journal, so one of the two sees the other.
	if [ -e "$slipway_dir/cancelled" ]; then
		slipway_record saw TERM
		slipway_end_batch 143 TERM 1
		return 143
	fi
	slipway_take_copy "$1"
	shift
	slipway_export_arguments "$@"
	if [ ! -x /usr/bin/perl ]; then
		slipway_supervise_batch
		return
	fi
	umask "$slipway_umask"
	# The options, and the closed standard error, keep the user's settings for Perl and for the locale out of play.
	exec /usr/bin/perl -t -f -C0 -e "$slipway_supervisor_code" -- "$slipway_journal" "$slipway_stop" \
		"${slipway_spooled:+$SLIPWAY_STDOUT}" "${slipway_spooled:+$SLIPWAY_STDERR}" "$slipway_task" "$slipway_append" \
		"${BASH:-/bin/sh}" ${BASH:+-p} "$slipway_dir/job.sh" 9>&2 2>/dev/null
}

# Without Perl, the script shares its process group with this shell, and gets only the signals that reach it by themselves.
slipway_supervise_batch() {
	slipway_trap_signals
	slipway_run
	[ "$slipway_status" -le 128 ] || slipway_signal=$(kill -l "$slipway_status" 2>/dev/null)
	slipway_end_batch "$slipway_status" "$slipway_signal" "$slipway_stopped" || return
	return "$slipway_status"
}

# Sets slipway_path to the file behind one of this shell's descriptors. The dot keeps a final line break.
slipway_find_stream() {
	slipway_path=/dev/null
	[ -f "/proc/$$/fd/$1" ] || return 0
	slipway_path=$(command -p readlink "/proc/$$/fd/$1" && echo .)
	slipway_path=${slipway_path%?.}
}

# Sets SLIPWAY_STDOUT and SLIPWAY_STDERR to the files in which Slipway can read what the script prints.
slipway_publish_streams() {
	slipway_find_stream 1
	export SLIPWAY_STDOUT="$slipway_path"
	slipway_find_stream 2
	export SLIPWAY_STDERR="$slipway_path"
	if [ -n "$slipway_spooled" ] && [ -x /usr/bin/perl ]; then
		slipway_path=$slipway_dir/stdout$slipway_suffix
		[ "$SLIPWAY_STDERR" = "$SLIPWAY_STDOUT" ] || slipway_path=$slipway_dir/stderr$slipway_suffix
		SLIPWAY_STDOUT=$slipway_dir/stdout$slipway_suffix SLIPWAY_STDERR=$slipway_path
		true >"$SLIPWAY_STDOUT"
		true >"$SLIPWAY_STDERR"
	fi
	# Otherwise slipway_streams publishes the files that the launch names.
	[ -n "$slipway_redirects" ] || slipway_publish "$SLIPWAY_STDOUT" "$SLIPWAY_STDERR"
}

# Leads from the job's folder to the file in which the scheduler will say why it ended the job, and records how much
# of that file is older than this run.
slipway_link_log() {
	slipway_identify_log
	case $slipway_scheduler_log in
	'') slipway_scheduler_log=$SLIPWAY_STDERR ;;
	[!/]*) slipway_scheduler_log=$PWD/$slipway_scheduler_log ;;
	esac
	slipway_size=0
	[ ! -s "$slipway_scheduler_log" ] || slipway_size=$(($(command -p wc -c <"$slipway_scheduler_log")))
	slipway_record script "$slipway_size" "$slipway_log_id"
	[ -z "$slipway_spooled" ] || slipway_record spooled ''
	case $slipway_scheduler_log in /dev/null | */"$slipway_folder"/scheduler"$slipway_suffix") return ;; esac
	# A file by this name is one that the scheduler writes itself.
	slipway_path=$slipway_dir/scheduler$slipway_suffix
	[ -L "$slipway_path" ] || [ ! -e "$slipway_path" ] || return 0
	command -p ln -sf -- "$slipway_scheduler_log" "$slipway_path"
} 2>/dev/null

# Sets SLIPWAY_COPY to the scheduler's copy of the script, if that can be given the user's text. It is then the script's $0.
slipway_take_copy() {
	export SLIPWAY_COPY=''
	[ -n "$slipway_own_copy" ] && [ "$1" != "${1%"$slipway_own_copy"}" ] || return 0
	command -p chmod u+w "$1" && command -p cat -- "$slipway_dir/script" >"$1" && SLIPWAY_COPY=$1
	command -p chmod u-w "$1"
} 2>/dev/null

# Keeps the arguments that the scheduler has for the script, since a login shell may come in between.
slipway_export_arguments() {
	export SLIPWAY_ARGUMENTS=0
	for slipway_word; do
		export "SLIPWAY_ARGUMENT_$((SLIPWAY_ARGUMENTS += 1))=$slipway_word"
	done
}

# slipway_script [ARGUMENT...] is the last step, and becomes the script. The launch's arguments replace the scheduler's.
slipway_script() {
	slipway_given=$# slipway_count=0 slipway_copy=$SLIPWAY_COPY
	while [ $((slipway_count += 1)) -le "$SLIPWAY_ARGUMENTS" ]; do
		[ "$slipway_given" != 0 ] || eval "set -- \"\$@\" \"\$SLIPWAY_ARGUMENT_$slipway_count\""
		unset "SLIPWAY_ARGUMENT_$slipway_count"
	done
	unset SLIPWAY_ARGUMENTS SLIPWAY_COPY SLIPWAY_STDOUT SLIPWAY_STDERR
	# An exported SHELLOPTS would pass this option on.
	# shellcheck disable=SC3040
	[ -z "${BASH-}" ] || set +o privileged
	[ -z "$slipway_pid_variable" ] || export "$slipway_pid_variable=$slipway_pid"
	if [ -x "$slipway_shebang" ] && [ -x "$slipway_copy" ]; then
		slipway_launch "$slipway_copy" "$@"
	else
		slipway_interpret "${slipway_copy:-$slipway_dir/script}" "$@"
	fi
}

# slipway_end_batch STATUS SIGNAL STOPPED records the end. It fails if a setup has left with 0 before the script ran.
slipway_end_batch() {
	umask 077
	if [ -s "$slipway_dir/earlier$slipway_suffix" ]; then
		slipway_settle_outputs restore
	elif [ ! -e "$slipway_dir/paths$slipway_suffix" ]; then
		# The job failed before it came to the files that the launch names, and has said why in the scheduler's.
		slipway_publish "$SLIPWAY_STDOUT" "$SLIPWAY_STDERR"
	fi
	slipway_verdict=$1 slipway_skipped_script=''
	if [ "$1" = 0 ] && [ -n "$slipway_login" ] && ! command -p grep -q '^@run' "$slipway_journal"; then
		slipway_verdict=1 slipway_skipped_script=1
	fi
	# What waits for the job's success must not start if the job was told to stop.
	[ "$1" != 0 ] || [ -z "$3" ] || slipway_verdict=143
	slipway_after_script "$slipway_verdict"
	slipway_record end "$1" "$2"
	slipway_notify
	[ -z "$slipway_skipped_script" ]
}


# The part of the runtime that prepares the program's surroundings, and becomes the program.
#
# shellcheck disable=SC2154,SC2034

# In a subshell, $$ is still the pid of its parent.
slipway_find_pid() {
	read -r slipway_pid slipway_rest </proc/self/stat || slipway_pid=$(exec sh -c 'echo "$PPID"')
} 2>/dev/null

# slipway_run has put standard error on 9.
slipway_prepare() {
	exec 2>&9 9>&-
	[ -n "$slipway_terminal$slipway_batch" ] || slipway_connect
	umask "$slipway_umask"
	slipway_find_pid
	slipway_take_steps first-node ''
}

# A message may quote the user's text, and ends up on a terminal. So control characters, and
# those of Unicode that change the direction of writing, become question marks.
slipway_fail() {
	slipway_controls=$(printf '\302[\200-\237]|\330\234|\342\200[\216\217\250-\256]|\342\201[\246-\251]')
	{ printf 'slipway: %s' "$2" | LC_ALL=C command -p tr '\001-\037\177' '[?*]' && echo; } |
		LC_ALL=C command -p sed -E "s/$slipway_controls/?/g" >&2
	exit "$1"
}

# Sets slipway_file to the program's name, and slipway_executable to its path if it exists. A bare name
# is looked for in PATH, and then in the folder.
slipway_find() {
	slipway_file=$1
	case $slipway_file in
	-*) slipway_file=./$slipway_file ;;
	*/*) ;;
	*) [ ! -f "./$slipway_file" ] || slipway_pick "$slipway_file" || slipway_file=./$slipway_file ;;
	esac
	slipway_executable=''
	slipway_pick "$slipway_file" && slipway_executable=$slipway_found
}

# slipway_require program|wrapper NAME is slipway_find for what must exist.
slipway_require() {
	slipway_find "$2" && return
	[ ! -e "$slipway_file" ] || slipway_fail 126 "$slipway_file is not a program that you may run; chmod +x makes a script one"
	slipway_fail 127 "the $1 $slipway_file is not found, in PATH or from $PWD"
}

slipway_exec() {
	# The program may exist only within the wrapper, or be a script that the tool gives an interpreter.
	if [ -n "$slipway_user_wrapper$slipway_tool_finds" ]; then slipway_find "$1"; else slipway_require program "$1"; fi
	shift
	[ -z "$slipway_launched" ] || slipway_open_input
	[ -z "$slipway_within" ] || slipway_take_share
	export SLIPWAY_RANK="$slipway_rank"
	if [ -n "$slipway_wrapped" ]; then slipway_wrap "$slipway_file" "$@"; else slipway_become "$slipway_file" "$@"; fi
}

slipway_become() {
	[ -z "$slipway_redirects" ] || [ "$slipway_rank" != 0 ] || slipway_settle_outputs discard
	if [ -n "$slipway_label" ]; then
		[ "$slipway_role" = rank ] || slipway_label_program
		export PYTHONUNBUFFERED=1 GFORTRAN_UNBUFFERED_PRECONNECTED=y
		# AddressSanitizer refuses to start behind a preloaded library, lest that replace malloc, which stdbuf's does not.
		# Of two settings of an option the later counts, so the user's own hold.
		export ASAN_OPTIONS="verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}"
		# The library that stdbuf preloads might not load in a container.
		[ -n "$slipway_user_wrapper" ] || ! slipway_pick stdbuf || set -- "$slipway_found" -oL -eL "$@"
	fi
	# Hydra leaves its own pipes open in each rank, and waits until they close. A container runtime's helper that outlives
	# a killed rank, such as squashfuse, would hold the job for ever. Only bash can close descriptors above 9.
	if [ -n "$slipway_user_wrapper" ] && [ -n "${PMI_FD-}" ] && [ -n "${MPI_LOCALRANKID-}" ] && slipway_pick bash; then
		# shellcheck disable=SC2016
		set -- "$slipway_found" -p -c 'for slipway_fd in /proc/self/fd/*; do
			case ${slipway_fd##*/} in 0 | 1 | 2 | "$PMI_FD" | *[!0-9]*) ;; *) eval "exec ${slipway_fd##*/}>&-" ;; esac
		done; exec "$@"' sh "$@"
	fi
	exec "$@"
}


# The part of the runtime that runs setup and loads modules.
#
# shellcheck disable=SC2154,SC2034

# Adds lines for the login shell, which stops if the last of them fails.
slipway_add_setup() {
	for slipway_line; do
		slipway_code=$slipway_code$slipway_line$slipway_nl
	done
	slipway_code=$slipway_code$slipway_nl$slipway_check$slipway_nl
}

# The login shell's first argument is code that prepares it for the setup.
# shellcheck disable=SC2016
slipway_begin_setup() {
	case $slipway_shell in
	# Within -c, csh runs on past an exit.
	*csh) slipway_check='if ($status) exec false' slipway_code=$slipway_csh_agent_code ;;
	*)
		slipway_check='slipway_status=$?; slipway_mind_agent; [ "$slipway_status" = 0 ] || exit "$slipway_status"'
		slipway_add_setup 'eval "$1"; set --; cd "$SLIPWAY_CWD"'
		;;
	esac
}

# Becomes the login shell, which runs the setup and then enters the job script again. What that shell's profile prints
# is dropped, and what it does to PATH and the folder is undone.
# shellcheck disable=SC2016
slipway_run_setup() {
	export SLIPWAY_PATH="$PATH" SLIPWAY_CWD="$PWD" SLIPWAY_SH="${BASH:-/bin/sh}" SLIPWAY_SCRIPT="$slipway_dir/job.sh"
	if [ "$slipway_role" = rank ]; then slipway_entry=remote; else slipway_entry=program; fi
	slipway_code=$slipway_code'exec "$SLIPWAY_SH" "$SLIPWAY_SCRIPT" '"$slipway_entry $slipway_task"
	case $slipway_shell in *csh) exec "$slipway_shell" -c "$slipway_code" ;; esac
	slipway_pick "$slipway_shell" || slipway_fail 127 "the shell $slipway_shell is not on this node"
	set -- -l -c "$slipway_code" setup
	slipway_rest='PATH=$SLIPWAY_PATH:$PATH'$slipway_nl$slipway_agent_code$slipway_conda_code
	export SLIPWAY_SSH_AGENT="${SSH_AUTH_SOCK-}"
	case $slipway_found in */bash) exec "$slipway_found" --noprofile "$@" "$slipway_profile_code$slipway_rest" ;; esac
	exec "$slipway_found" "$@" "exec 1>&7 2>&8 7>&- 8>&-; $slipway_rest" 7>&1 8>&2 >/dev/null 2>&1
}


# The part of the runtime that keeps the program's output in the job's folder.
#
# On Linux, opening /dev/stdout opens the file behind it anew, so `echo >/dev/stdout` would empty a
# log. The program therefore writes to pipes, and copier.pl adds what comes to the logs. Without
# Perl, or on a file system without named pipes, the program writes to the logs themselves.
#
# shellcheck disable=SC2154,SC2034

# Leaves the pipes open on 5 and 6, and the copier's input on 4. Opening a named pipe for
# reading and writing first keeps the next open from waiting for the other end.
slipway_open_pipes() {
	set -- "$slipway_dir/stdout.pipe$slipway_suffix" "$slipway_dir/stderr.pipe$slipway_suffix" \
		"$slipway_dir/end.pipe$slipway_suffix"
	[ -x /usr/bin/perl ] || return 0
	[ ! -p "$1" ] || command -p rm -f -- "$@"
	command -p mkfifo -- "$@" 2>/dev/null || return 0
	# shellcheck disable=SC2094
	exec 5<>"$1" 7<"$1" 5>"$1" 6<>"$2" 8<"$2" 6>"$2" 4<>"$3" 3<"$3" 4>"$3"
	slipway_copy &
	slipway_copier=$!
	exec 3<&- 7<&- 8<&-
}

# The copier outlasts the program's signals, to keep its last words. With no environment, no search takes it for a rank.
slipway_copy() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU XFSZ PIPE
	exec <&3 3<&- 4>&- >/dev/null 2>&1
	exec /usr/bin/env -i /usr/bin/perl -e "$slipway_copier_code" -- \
		"${slipway_log:-$slipway_dir/stdout$slipway_suffix}" "$slipway_dir/stderr$slipway_suffix"
}

# Gives the program its streams.
slipway_connect() {
	if [ -n "$slipway_copier" ]; then
		exec </dev/null >&5 2>&6 4>&- 5>&- 6>&-
	else
		exec </dev/null >>"${slipway_log:-$slipway_dir/stdout$slipway_suffix}" 2>>"$slipway_dir/stderr$slipway_suffix"
	fi
	[ -z "$slipway_log" ] || exec 2>&1
}

slipway_close_pipes() {
	[ -n "$slipway_copier" ] || return 0
	exec 4>&- 5>&- 6>&-
	slipway_woken=1
	while [ -n "$slipway_woken" ]; do
		slipway_woken=
		wait "$slipway_copier"
		[ $? != 1 ] || slipway_lost=1
	done
	slipway_copier=''
	command -p rm -f -- "$slipway_dir/stdout.pipe$slipway_suffix" "$slipway_dir/stderr.pipe$slipway_suffix" \
		"$slipway_dir/end.pipe$slipway_suffix"
	[ -z "$slipway_lost" ] || slipway_record fault diskFull
} 2>/dev/null


# The part of the runtime that sends output to files that the user named. The program writes to
# these itself, as under any scheduler, so that it can read back what it has just printed.
#
# What such a file holds already is discarded only once the program has been found. Until then new
# output goes behind it, and the file `earlier` says where that begins.
#
# shellcheck disable=SC2154,SC2034

# slipway_output PATH stdout|stderr NAME_IN_A_FOLDER sets slipway_path to where a stream goes, and slipway_size to how
# much of that file is to be replaced.
slipway_output() {
	slipway_size=0
	case $1 in
	'')
		slipway_path=$slipway_dir/$2$slipway_suffix
		case $slipway_batch$2 in
		1stdout) slipway_path=$SLIPWAY_STDOUT ;;
		1stderr) slipway_path=$SLIPWAY_STDERR ;;
		esac
		return
		;;
	/*) slipway_path=$1 ;;
	*) slipway_path=$PWD/$1 ;;
	esac
	[ -d "${slipway_path%/*}/" ] || command -p mkdir -p -- "${slipway_path%/*}"
	[ ! -d "$slipway_path" ] || slipway_path=${slipway_path%/}/${3:-$slipway_folder$slipway_suffix.$2}
	[ -p "$slipway_path" ] || { true >>"$slipway_path"; } 2>/dev/null ||
		slipway_fail 1 "cannot write the output file $slipway_path"
	if [ -z "$slipway_append" ] && [ -f "$slipway_path" ] && [ -s "$slipway_path" ]; then
		slipway_size=$(($(command -p wc -c <"$slipway_path")))
	fi
}

slipway_redirect() {
	# Streams that the scheduler has joined for a user's script stay so.
	[ -z "$slipway_batch" ] || [ -n "$slipway_err" ] || [ "$SLIPWAY_STDERR" != "$SLIPWAY_STDOUT" ] ||
		[ "$SLIPWAY_STDERR" = /dev/null ] || slipway_merge=1
	slipway_output "$slipway_out" stdout "$slipway_out_name"
	set -- "$slipway_path" "$slipway_size"
	[ "${slipway_err:+named}$slipway_merge" = 1 ] || slipway_output "$slipway_err" stderr "$slipway_err_name"
	# shellcheck disable=SC3013
	[ ! "$1" -ef "$slipway_path" ] || slipway_size=0
	[ -z "$slipway_out" ] || exec >>"$1"
	if [ -n "$slipway_err" ]; then exec 2>>"$slipway_path"; elif [ -n "$slipway_merge" ]; then exec 2>&1; fi
	if [ "$2 $slipway_size" = '0 0' ]; then
		slipway_publish "$1" "$slipway_path"
	else
		(umask 077 && printf '%s\0' "$1" "$2" "$slipway_path" "$slipway_size" >"$slipway_dir/earlier$slipway_suffix")
	fi
}

# Tells Slipway where the two streams are.
slipway_publish() {
	(umask 077 && printf '%s\0' "$1" "$2" >"$slipway_dir/paths$slipway_suffix")
	slipway_notify
}

# slipway_settle_outputs discard|restore enters the script again, since only xargs can read the file's words.
slipway_settle_outputs() {
	[ -s "$slipway_dir/earlier$slipway_suffix" ] || return 0
	command -p xargs -0 "${BASH:-/bin/sh}" "$slipway_dir/job.sh" "$1" "$slipway_task" <"$slipway_dir/earlier$slipway_suffix"
	command -p rm -f -- "$slipway_dir/earlier$slipway_suffix"
}

# Succeeds if a file still has the SIZE bytes that it had. A setup may have moved or emptied it.
slipway_has_earlier() {
	[ "$2" != 0 ] && [ -f "$1" ] && [ $(($(command -p wc -c <"$1"))) -ge "$2" ]
}

# slipway_discard STDOUT SIZE STDERR SIZE leaves in each file only what this job has printed.
slipway_discard() {
	slipway_discard_in "$1" "$2"
	slipway_discard_in "$3" "$4"
	slipway_publish "$1" "$3"
}

slipway_discard_in() {
	slipway_has_earlier "$1" "$2" || return 0
	command -p tail -c "+$(($2 + 1))" -- "$1" >"$slipway_dir/earlier$slipway_suffix"
	command -p cat -- "$slipway_dir/earlier$slipway_suffix" >"$1"
}

# slipway_restore STDOUT SIZE STDERR SIZE is for a program that never started. What the job has printed moves to
# its own folder.
slipway_restore() {
	# shellcheck disable=SC3013
	if [ "$1" -ef "$3" ]; then
		slipway_restore_in "$1" "$2" stderr
	else
		slipway_restore_in "$1" "$2" stdout
		slipway_restore_in "$3" "$4" stderr
	fi
}

slipway_restore_in() {
	[ -f "$1" ] && [ "$1" != "$slipway_dir/$3$slipway_suffix" ] || return 0
	command -p tail -c "+$(($2 + 1))" -- "$1" >>"$slipway_dir/$3$slipway_suffix" || return
	! slipway_has_earlier "$1" "$(($2 + 1))" || command -p dd if=/dev/null of="$1" bs=1 seek="$2" 2>/dev/null
}

# Sets slipway_path to the file of the job's standard error. The dot keeps a final line break.
# shellcheck disable=SC2016
slipway_find_stderr() {
	slipway_path=$(command -p xargs -0 sh -c 'printf %s. "$1"' <"$slipway_dir/paths$slipway_suffix")
	slipway_path=${slipway_path%.}
}


# The part of the runtime that brings the file in stdin to the ranks. They open it themselves, because launchers
# forward it badly: Hydra gives up on a large one, and srun waits for ranks that never read theirs.
#
# shellcheck disable=SC2154,SC2034

# slipway_name_input FILE runs on the job's first node, in place of opening the file.
slipway_name_input() {
	case $1 in
	/*) export SLIPWAY_STDIN="$1" ;;
	*) export SLIPWAY_STDIN="$PWD/$1" ;;
	esac
}

# The launcher's options may keep the environment from the ranks.
slipway_name_readers() {
	export SLIPWAY_STDIN_READERS="$1"
	slipway_carry SLIPWAY_STDIN_READERS "$1" || exit
}

# These two are for a launcher's slipway_launcher_start. A named pipe can have only one reader.
slipway_give_input_to_all() {
	[ ! -f "${SLIPWAY_STDIN-}" ] || slipway_name_readers all
}

slipway_leave_input_to_launcher() {
	[ -n "${SLIPWAY_STDIN-}" ] || return 0
	exec <"$SLIPWAY_STDIN"
	slipway_name_readers launcher
}

# Runs in each rank. Those without input get its end, where Hydra would leave them waiting for ever.
slipway_open_input() {
	[ -z "$slipway_terminal" ] || return 0
	case ${SLIPWAY_STDIN_READERS-}:$slipway_rank:${SLIPWAY_STDIN-} in
	launcher:*) ;;
	:0:?* | all:*)
		[ -r "$SLIPWAY_STDIN" ] || slipway_fail 1 "cannot read the input file $SLIPWAY_STDIN on $slipway_node"
		exec <"$SLIPWAY_STDIN"
		;;
	*) exec </dev/null ;;
	esac
	unset SLIPWAY_STDIN SLIPWAY_STDIN_READERS
}


# The part of the runtime that puts the rank before each line of output.
#
# shellcheck disable=SC2154,SC2034

# No POSIX utility passes on each line at once and keeps NUL bytes, so Perl does it where the
# node has one. With no environment it reads no settings, and no search takes it for a rank.
slipway_tag() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU
	# Sites export this to log out idle users, and bash's read obeys it.
	unset TMOUT
	if [ -x /usr/bin/perl ]; then
		# shellcheck disable=SC2016
		/usr/bin/env -i /usr/bin/perl -e '$| = 1; while (<STDIN>) { chomp; print "[$ARGV[0]] $_\n" }' "$slipway_rank"
	else
		while IFS= read -r slipway_line || [ -n "$slipway_line" ]; do
			printf '[%s] %s\n' "$slipway_rank" "$slipway_line"
		done
	fi <"$1"
}

# Named pipes, unlike a pipeline, leave the program its pid and exit status. Their names start with $slipway_pipe.
slipway_make_label_pipes() {
	command -p mkfifo -m 600 -- "$slipway_pipe.out" "$slipway_pipe.err"
}

slipway_remove_label_pipes() {
	command -p rm -f -- "$slipway_pipe.out" "$slipway_pipe.err"
}

# Labels a program that has no launcher. Each pipe goes when its last line has.
slipway_label_program() {
	slipway_pipe=$slipway_ranks/0
	[ -d "$slipway_ranks" ] || command -p mkdir -m 700 -- "$slipway_ranks"
	slipway_remove_label_pipes
	slipway_make_label_pipes || exit
	(
		{ slipway_tag "$slipway_pipe.out"; command -p rm -f -- "$slipway_pipe.out"; } &
		{ slipway_tag "$slipway_pipe.err"; command -p rm -f -- "$slipway_pipe.err"; } >&2 &
	)
	exec >"$slipway_pipe.out" 2>"$slipway_pipe.err"
}

# Gives the last lines of that program up to two seconds to arrive.
slipway_await_labels() {
	slipway_rest=100
	while set -- "$slipway_ranks"/0.[oe][ur][tr] && [ -p "$1" ] && [ $((slipway_rest -= 1)) -gt 0 ]; do
		command -p sleep 0.02
	done
}

# A rank's pipes are on its own node if any folder there takes them, and have names only until they are open.
slipway_label_rank() {
	slipway_taggers=''
	for slipway_place in /dev/shm /tmp "${TMPDIR:-/tmp}" "$slipway_ranks"; do
		slipway_pipe=$slipway_place/slipway.${slipway_mark##*.}.$slipway_rank.$$
		if slipway_make_label_pipes 2>/dev/null; then
			slipway_tag "$slipway_pipe.out" &
			slipway_taggers=$!
			slipway_tag "$slipway_pipe.err" >&2 &
			slipway_taggers="$slipway_taggers $!"
			return
		fi
		slipway_remove_label_pipes 2>/dev/null
	done
	slipway_fail 125 "labelOutput needs a folder that takes named pipes on $slipway_node, such as /tmp"
}

slipway_connect_labels() {
	exec >"$slipway_pipe.out" 2>"$slipway_pipe.err"
	slipway_remove_label_pipes
}

# Gives the last lines of a rank up to two seconds to arrive.
slipway_await_rank_labels() {
	# If the rank has ended before it opened the pipes, the taggers still wait for that.
	if [ -p "$slipway_pipe.err" ]; then
		true 1<>"$slipway_pipe.out" 2<>"$slipway_pipe.err"
		slipway_remove_label_pipes
	fi
	slipway_rest=100
	for slipway_tagger in $slipway_taggers; do
		while kill -s 0 "$slipway_tagger" && [ $((slipway_rest -= 1)) -gt 0 ]; do
			command -p sleep 0.02
		done
	done
} 2>/dev/null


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


# The part of the runtime that runs the program again for a debugger. MPI cannot be
# initialised twice, so that takes a new run of the launcher.
#
# shellcheck disable=SC2154,SC2034

# The file is opened anew each time, which makes NFS look for changes.
slipway_read_round() {
	read -r slipway_line <"$slipway_dir/round"
} 2>/dev/null

slipway_repeat() {
	echo 0 >"$slipway_dir/round"
	slipway_round=0
	while slipway_attend; slipway_read_round && [ "$slipway_line" != "$slipway_round" ] && [ -z "$slipway_stopped" ]; do
		if [ "$slipway_line" = abandoned ]; then
			slipway_record abandoned ''
			break
		fi
		slipway_round=$slipway_line slipway_append=1 slipway_status=''
		slipway_record again ''
	done
}

# Ranks that run free would wait for ever in MPI_Init for those that a debugger has
# ended before it. So the launcher is told too, if it does not end by itself.
# Open MPI takes over two seconds for that, and crashes if it is told meanwhile.
slipway_oversee() {
	slipway_read_round
	(
		{
			exec </dev/null >/dev/null 2>&1
			slipway_round=$slipway_line
			while kill -s 0 "$slipway_pid" && command -p sleep 1; do
				if ! slipway_read_round || [ "$slipway_line" = "$slipway_round" ]; then continue; fi
				command -p sleep 5
				kill -s TERM "$slipway_pid"
				break
			done
		} &
	)
}


# The part of the runtime that keeps a job within an allocation to its own share of a node.
#
# shellcheck disable=SC2154,SC2034

# The keeper leaves a line "HOST CPUS GPUS" for each node of which the job has only a part. A launcher knows nothing of
# the job's neighbours, so its own binding yields.
slipway_take_share() {
	[ -s "$slipway_dir/keeper.binding$slipway_suffix" ] || return 0
	slipway_name_node
	while read -r slipway_name slipway_cpus slipway_gpus; do
		[ "$slipway_name" = "$slipway_host" ] || continue
		slipway_find_pid
		[ "$slipway_cpus" = - ] || command -p taskset -p -c "$slipway_cpus" "$slipway_pid" >/dev/null 2>&1
		[ "$slipway_gpus" = - ] || slipway_take_gpus "$slipway_gpus"
	done <"$slipway_dir/keeper.binding$slipway_suffix"
}

# AMD's runtime applies CUDA_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES to what ROCR_VISIBLE_DEVICES has left, so only
# one of them may choose. Intel's takes an empty mask for all.
slipway_take_gpus() {
	set -- "${1#none}"
	[ -z "${ZE_AFFINITY_MASK-}" ] || export ZE_AFFINITY_MASK="${1:--1}"
	if [ -n "${ROCR_VISIBLE_DEVICES+set}" ] && [ -e /dev/kfd ]; then
		export ROCR_VISIBLE_DEVICES="$1"
		unset CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
	else
		export CUDA_VISIBLE_DEVICES="$1"
		unset ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
	fi
}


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


slipway_copier_code='my ($set_flags, $set_size) = (4, 1031);
my (@streams, $lost);
for my $index (0, 1) {
    my $stream = {};
    open($stream->{pipe}, "<&=", 7 + $index) and open($stream->{inlet}, ">&=", 5 + $index) or exit 1;
    open($stream->{log}, ">>", $ARGV[$index]);
    push @streams, $stream;
}
sub copy_block {
    my ($stream) = @_;
    my $size = sysread($stream->{pipe}, my $block, 1 << 20);
    fcntl($stream->{pipe}, $set_size, 1 << 20) if $size >= 1 << 16 && $^O eq "linux" && !$stream->{widened}++;
    for (my $done = 0; $done < $size;) {
        my $written = syswrite($stream->{log}, $block, $size - $done, $done);
        $lost = 1, last unless $written;
        $done += $written;
    }
    return $size;
}
sub copy_ready {
    my ($seconds, $watch_input) = @_;
    my $ready = "";
    vec($ready, 0, 1) = $watch_input;
    vec($ready, fileno $_->{pipe}, 1) = 1 for @streams;
    my $count = select($ready, undef, undef, $seconds);
    $watch_input and fcntl($_->{inlet}, $set_flags, 0) for @streams;
    return 0 if $count <= 0;
    @streams = grep { !vec($ready, fileno $_->{pipe}, 1) || copy_block($_) } @streams;
    return vec($ready, 0, 1);
}
1 until copy_ready(0.1, 1);
close $_->{inlet} for @streams;
my $deadline = time + 2;
do { copy_ready(0.1, 0) } while @streams && time < $deadline;
my $heir = @streams ? fork : undef;
setpgrp($heir, $heir) if $heir;
exit($lost ? 1 : 0) if !@streams || $heir;
copy_ready(undef, 0) while @streams;
'

slipway_supervisor_code='my ($journal, $stop_signal, $stdout_mirror, $stderr_mirror, $task, $append, @job_script) = @ARGV;
my ($no_hang, $untraced) = (1, 2);
my $spread = 0.15;
my @catchable = grep { !/^(KILL|STOP|CHLD|CLD|IOT|POLL|UNUSED|NUM3[23]|__.*)$/ } keys %SIG;
my ($script, @caught, @mirrors, $stopped);
sub record {
    my $file;
    open($file, ">>:raw", $journal) and syswrite($file, "\@@_\n");
}
sub await_pipe {
    my ($pipe, $seconds) = @_;
    my $ready = "";
    vec($ready, fileno $pipe, 1) = 1 if $pipe;
    my ($count, $left) = select($ready, undef, undef, $seconds);
    return ($count > 0, $count < 0 ? $left : 0);
}
sub await_pipe_fully {
    my ($pipe, $left) = @_;
    my $ready;
    ($ready, $left) = await_pipe($pipe, $left) while $left > 0;
    return $ready;
}
sub new_sentinel {
    my $sentinel = { caught => {} };
    pipe($sentinel->{asked}, $sentinel->{ask}) and pipe($sentinel->{answered}, $sentinel->{answer}) or exit 125;
    binmode $sentinel->{$_} for qw(asked ask answered answer);
    return $sentinel;
}
sub answer {
    my ($sentinel) = @_;
    syswrite($sentinel->{answer}, join(" ", splice @caught) . "\n");
}
sub watch_inside {
    my ($inside) = @_;
    while (1) {
        next unless await_pipe_fully($inside->{asked}, 3600);
        sysread($inside->{asked}, my $request, 1) or exit;
        answer($inside);
    }
}
sub watch_outside {
    my ($outside, $inner_pid) = @_;
    my ($paused, $killed, $request);
    setpgrp;
    $SIG{CHLD} = sub { };
    while ($request ne "e") {
        if (waitpid($inner_pid, $no_hang | $untraced) > 0) {
            my $is_stop = (${^CHILD_ERROR_NATIVE} & 0xff) == 0x7f;
            $killed = !$is_stop;
            $paused = kill("STOP", -$script) if $is_stop;
        }
        next unless (await_pipe($outside->{asked}, 1))[0];
        sysread($outside->{asked}, $request, 1) or kill("KILL", -$script, $script), exit;
        if ($paused && grep { $_ eq "CONT" } @caught) {
            @caught = grep { $_ ne "CONT" } @caught;
            $paused = 0;
        }
        answer($outside) if $request ne "e";
    }
    while (!$killed && kill(0, -$script)) {
        await_pipe(undef, 1);
        $killed = waitpid($inner_pid, $no_hang) > 0;
    }
    kill("KILL", -$script) if $killed;
    exit;
}
sub start_sentinels {
    my ($gate) = @_;
    my ($inside, $outside) = (new_sentinel(), new_sentinel());
    my $pid = fork // exit 125;
    return ($inside, $outside) if $pid;
    my $job_stderr;
    open($job_stderr, ">&=", 9) and close $job_stderr;
    close $_ for $gate, \*STDIN, \*STDOUT, $outside->{ask};
    $SIG{$_} = sub { push @caught, $_[0] } for @catchable;
    my $inner_pid = fork // exit;
    watch_outside($outside, $inner_pid) if $inner_pid;
    close $inside->{ask};
    watch_inside($inside);
}
sub ask {
    my ($sentinel) = @_;
    syswrite($sentinel->{ask}, "?");
    await_pipe_fully($sentinel->{answered}, 5) and sysread($sentinel->{answered}, my $names, 1 << 16) or return;
    $sentinel->{caught}{$_}++ for split " ", $names;
}
sub open_mirror {
    my ($descriptor, $path) = @_;
    my $mirror = {};
    -f "/proc/$$/fd/$descriptor" and open($mirror->{from}, "<:raw", "/proc/$$/fd/$descriptor")
        and open($mirror->{to}, ">>:raw", $path) and push @mirrors, $mirror;
}
sub update_mirrors {
    for my $mirror (@mirrors) {
        my $size = -s $mirror->{from};
        $mirror->{done} = 0, sysseek($mirror->{from}, 0, 0) if $size < $mirror->{done};
        while ($mirror->{done} < $size) {
            my $count = sysread($mirror->{from}, my $block, 1 << 20) or last;
            local $SIG{XFSZ} = "IGNORE";
            syswrite($mirror->{to}, $block);
            $mirror->{done} += $count;
        }
    }
}
sub start_script {
    pipe(my $wait, my $gate) or exit 125;
    binmode $_ for $wait, $gate;
    my $leads = getpgrp == $$;
    $script = fork // exit 125;
    setpgrp($script, $script) if $leads;
    return $gate if $script;
    close $gate;
    sysread($wait, my $byte, 1) or exit 125;
    exec { $job_script[0] } @job_script, "script", $task, $append;
    exit 125;
}
sub note_signal {
    my ($signal) = @_;
    push @caught, $signal;
    record("saw", $signal);
    record("stop", $signal) if $signal eq $stop_signal;
}
sub is_stop { return $_[0] eq "TERM" || $_[0] eq $stop_signal }
sub pass_signals_on {
    my ($inside, $outside) = @_;
    my @signals = splice @caught;
    await_pipe_fully(undef, $spread);
    ask($_) for $inside, $outside;
    for my $signal (@signals) {
        if ($outside->{caught}{$signal}) {
            @caught = grep { $_ ne $signal } @caught;
            $stopped ||= is_stop($signal);
        } elsif ($inside->{caught}{$signal}) {
            $inside->{caught}{$signal}--;
            $stopped ||= is_stop($signal);
            kill($signal, -$script);
        } else {
            record("passed", $signal);
            kill($signal, $script);
        }
    }
    $_->{caught} = {} for @caught ? () : ($inside, $outside);
}
sub record_end {
    my ($status) = @_;
    my $number = $status & 127;
    record("killed") if $number;
    $stopped ||= grep { is_stop($_) } @caught;
    my $pid = fork // return 1;
    if (!$pid) {
        $SIG{$_} = "IGNORE" for @catchable;
        exec { $job_script[0] } @job_script, "ended", $task, $number ? 128 + $number : $status >> 8, $number, $stopped || "";
        exit;
    }
    waitpid($pid, 0);
    return $? >> 8 != 1;
}
sub end_as_script_did {
    my ($status) = @_;
    my $number = $status & 127 or exit $status >> 8;
    $SIG{$_} = "DEFAULT" for @catchable;
    exec "/bin/sh", "-c", '"'"'ulimit -c 0; kill "-$0" $$; exit $(($0 + 128))'"'"', $number;
}
my $gate = start_script();
$0 = "slipway";
my ($inside, $outside) = start_sentinels($gate);
close $_->{answer} for $inside, $outside;
ask($_) for $inside, $outside;
open_mirror(1, $stdout_mirror) if $stdout_mirror;
open_mirror(9, $stderr_mirror) if $stderr_mirror ne $stdout_mirror;
$SIG{$_} = \&note_signal for @catchable;
$SIG{CHLD} = sub { };
syswrite($gate, "!");
until (waitpid($script, $no_hang) > 0) {
    await_pipe(undef, 0.25) unless @caught;
    update_mirrors();
    pass_signals_on($inside, $outside) if @caught;
}
my $status = $?;
update_mirrors();
$status = 1 << 8 unless record_end($status);
syswrite($outside->{ask}, "e");
end_as_script_did($status);
'

slipway_usage_code='my ($status, $role, $file, @rest) = @ARGV;
my %getrusage = (62 => 98, 21 => 77, 183 => 165, 243 => 165);
sub peak_of_children {
    open(my $program, "<", "/proc/self/exe") or return 0;
    sysread($program, my $header, 20);
    my ($class, $machine) = unpack("x4 C x13 S", $header);
    my ($children, $usage) = (-1, "\0" x 256);
    return 0 unless $class == 2 && $getrusage{$machine} && syscall($getrusage{$machine}, $children, $usage) == 0;
    return unpack("x32 l!", $usage);
}
sub of_children {
    my (undef, undef, $user, $system) = times;
    return ($user + $system, peak_of_children());
}
sub of_ranks {
    my ($path, $ranks) = @_;
    my ($seconds, $peak) = (0, 0);
    open(my $table, "<", $path) or return;
    while (<$table>) {
        next unless /used ([\d.]+) (\d+)$/;
        ($seconds, $peak, $ranks) = ($seconds + $1, $2 > $peak ? $2 : $peak, $ranks - 1);
    }
    return $ranks == 0 ? ($seconds, $peak) : ();
}
if ($role eq "rank") {
    open(my $table, "+<", $file);
    sysseek($table, $rest[0], 0) and syswrite($table, join(" ", "used", of_children()) . "\n");
} else {
    open(my $journal, "+<", $file);
    sysseek($journal, 0, 2) and syswrite($journal, join(" ", '"'"'@used'"'"', @rest ? of_ranks(@rest) : of_children()) . "\n");
}
kill("KILL", 0) if $status eq "KILL";
exit $status;
'
slipway_profile_code='set --
slipway_replaces=0 slipway_bash_env=${BASH_ENV-} slipway_conda_level=${CONDA_SHLVL:-0}
slipway_conda_prefix=${CONDA_PREFIX-} slipway_conda_name=${CONDA_DEFAULT_ENV-}
slipway_complaint="slipway: the login profile on $HOSTNAME ends the shell before the setup can run"
slipway_complaint="$slipway_complaint; it should do that only in an interactive shell"
trap '"'"'echo "$slipway_complaint" 2>/dev/null >&9 || echo "$slipway_complaint" >&2'"'"' EXIT
{
	[ ! -r /etc/profile ] || . /etc/profile
	shopt -qo posix || exec() {
		if [ "$BASH_SUBSHELL" != 0 ] || [ -z "${BASH_SOURCE[1]-}" ]; then builtin exec "$@"; fi
		[ $# = 0 ] || slipway_replaces=1
	}
	for slipway_profile in ~/.bash_profile ~/.bash_login ~/.profile /dev/null; do
		[ ! -r "$slipway_profile" ] || break
	done
	. "$slipway_profile"
	[ "${BASH_ENV-}" = "$slipway_bash_env" ] || [ ! -r "${BASH_ENV-}" ] || . "$BASH_ENV"
} 9>&2 </dev/null >/dev/null 2>&1
trap - EXIT
case $slipway_replaces$BASH_EXECUTION_STRING in 1*.bashrc* | 1*.bash_profile* | 1*.profile*) ;; *) unset -f exec ;; esac
if [ "${CONDA_PREFIX-}" != "$slipway_conda_prefix" ]; then
	export CONDA_SHLVL=$slipway_conda_level
	[ -z "$slipway_conda_prefix" ] || export CONDA_PREFIX=$slipway_conda_prefix CONDA_DEFAULT_ENV=$slipway_conda_name
fi
'
slipway_agent_code='slipway_end_agent='"'"'exec </dev/null >/dev/null 2>&1; PATH=$PATH:/usr/bin:/bin; [ "${SSH_AGENT_PID-}" -gt 1 ] && kill -0 "$SSH_AGENT_PID" || exit 1; [ $(((PPID < SSH_AGENT_PID) + (SSH_AGENT_PID < $$) + ($$ < PPID))) = 2 ] || exit 1; [ -n "$(find -L "${SSH_AUTH_SOCK-}" -prune -type s -mmin -3)" ] || exit 1; grep -qs "SSH_AGENT_PID.$SSH_AGENT_PID;" ~/.keychain/* ~/.ssh/* ~/.ssh?agent* "${XDG_RUNTIME_DIR:-$HOME}"/ssh* && exit 1; [ "${1-}" = later ] || { kill "$SSH_AGENT_PID"; exit; }; wait="while kill -0 $PPID && kill -0 $SSH_AGENT_PID; do sleep 1; done"; trap "" HUP INT TERM; cd / && exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-; set -- /bin/sh -c "($wait; kill $SSH_AGENT_PID) &"; command -v setsid && set -- setsid "$@"; exec env -i PATH="$PATH" "$@"'"'"'
slipway_seen_agent='"'"''"'"' slipway_given_agent=${SLIPWAY_SSH_AGENT-}
unset SLIPWAY_SSH_AGENT
slipway_mind_agent() {
	if [ "${SSH_AGENT_PID-}" != "$slipway_seen_agent" ] && /bin/sh -c "$slipway_end_agent" sh later; then
		if [ -S "$slipway_given_agent" ] && ! ssh-add -l >/dev/null 2>&1; then
			export SSH_AUTH_SOCK="$slipway_given_agent"
			unset SSH_AGENT_PID
		fi
	fi
	slipway_seen_agent=${SSH_AGENT_PID-} slipway_given_agent='"'"''"'"'
}

'
slipway_csh_agent_code='if ($?SSH_AGENT_PID) /bin/sh -c '"'"'exec </dev/null >/dev/null 2>&1; PATH=$PATH:/usr/bin:/bin; [ "${SSH_AGENT_PID-}" -gt 1 ] && kill -0 "$SSH_AGENT_PID" || exit 1; [ $(((PPID < SSH_AGENT_PID) + (SSH_AGENT_PID < $$) + ($$ < PPID))) = 2 ] || exit 1; [ -n "$(find -L "${SSH_AUTH_SOCK-}" -prune -type s -mmin -3)" ] || exit 1; grep -qs "SSH_AGENT_PID.$SSH_AGENT_PID;" ~/.keychain/* ~/.ssh/* ~/.ssh?agent* "${XDG_RUNTIME_DIR:-$HOME}"/ssh* && exit 1; [ "${1-}" = later ] || { kill "$SSH_AGENT_PID"; exit; }; wait="while kill -0 $PPID && kill -0 $SSH_AGENT_PID; do sleep 1; done"; trap "" HUP INT TERM; cd / && exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-; set -- /bin/sh -c "($wait; kill $SSH_AGENT_PID) &"; command -v setsid && set -- setsid "$@"; exec env -i PATH="$PATH" "$@"'"'"' sh later || true
'
slipway_conda_code='slipway_conda_block() {
	for slipway_rc in ~/.bashrc "${ZDOTDIR:-$HOME}/.zshrc"; do
		command grep -qs "^# >>> $1 initialize >>>" "$slipway_rc" || continue
		command sed -n -e "s/'"'"'shell\.[a-z]*'"'"'/shell.posix/; s/--shell [a-z]*/--shell posix/" \
			-e "/^# >>> $1 initialize >>>/,/^# <<< $1 initialize <<</p" "$slipway_rc"
		return
	done
	return 1
}
slipway_is_function() { [ "$(command -v "$1")" = "$1" ]; }
slipway_conda_stub() {
	unset -f "$1"
	case ${2-} in
	*activate) ;;
	*)
		if command -v "$1" >/dev/null; then
			slipway_add_conda_stub "$1"
			command "$@"
			return
		fi
		;;
	esac
	[ "$1" = conda ] || eval "$(slipway_conda_block mamba)"
	[ "$1" = micromamba ] || slipway_is_function "$1" || eval "$(slipway_conda_block conda)"
	slipway_is_function "$1" || case $1 in
	conda) eval "$("${CONDA_EXE:-conda}" shell.posix hook)" ;;
	*) eval "$("$1" shell hook --shell posix)" ;;
	esac
	"$@"
}
slipway_add_conda_stub() { eval "$1() { slipway_conda_stub $1 \"\$@\"; }"; }
slipway_has_conda() {
	command -v "$1" >/dev/null && return
	[ "$1" = conda ] && [ -x "${CONDA_EXE-}" ] && return
	command grep -Eqs "^(__conda_setup=.*/$1'"'"'|export MAMBA_EXE=.*/$1['"'"'\"]|[[:space:]]*\. .*/profile\.d/$1\.sh)" \
		~/.bashrc "${ZDOTDIR:-$HOME}/.zshrc"
}
for slipway_tool in conda mamba micromamba; do
	if slipway_has_conda $slipway_tool && ! slipway_is_function $slipway_tool; then
		slipway_add_conda_stub $slipway_tool
	fi
done
'

# The last part of the runtime, which the job script calls.
#
#   job.sh                     the scheduler starts the job
#   job.sh batch COPY ...      the scheduler starts a user's script, whose first command leads here
#   job.sh script TASK APPEND  supervisor.pl starts that script
#   job.sh ended TASK ...      it has ended; the rest is its status, the number of its signal, and whether it was stopped
#   job.sh program [TASK]      the login shell comes back from setup
#   job.sh rank [TASK]         the MPI launcher starts a rank; after slipway_unblock, the word is unblocked
#   job.sh remote [TASK]       the login shell comes back from the setup of a rank
#   job.sh visit               Slipway runs a command on a node; several nodes may, so nothing is claimed
#   job.sh discard|restore ... see slipway_settle_outputs
#
# shellcheck disable=SC2154,SC2034

slipway_main() {
	slipway_rank=0 slipway_pid=$$ slipway_task=${2-} slipway_skipped=''
	if [ -z "$slipway_shell" ]; then
		slipway_pick bash /bin/bash || slipway_found=/bin/sh
		slipway_shell=$slipway_found
	fi
	slipway_locate
	case ${1-} in
	batch)
		shift
		slipway_start_batch "$@"
		;;
	script)
		slipway_append=$3 slipway_umask=$(umask)
		slipway_prepare
		;;
	ended)
		slipway_signal=''
		[ "$4" = 0 ] || slipway_signal=$(kill -l "$4")
		slipway_end_batch "$3" "$slipway_signal" "$5"
		;;
	program) slipway_take_steps first-node 'cd streams setup' ;;
	rank | unblocked)
		[ "$1" = unblocked ] || slipway_unblock
		slipway_launcher_rank
		if [ "${SLIPWAY_JOB-}" = "$slipway_mark" ]; then
			slipway_take_steps rank 'export cd streams setup once move'
		else
			# A launcher that goes through ssh may bring neither the environment nor the folder.
			slipway_collect
			slipway_take_steps rank 'streams once'
		fi
		;;
	remote) slipway_take_steps rank 'cd streams setup once' ;;
	visit) slipway_take_steps first-node '' ;;
	discard | restore) "slipway_$1" "$3" "$4" "$5" "$6" ;;
	*) slipway_supervise ;;
	esac
}

