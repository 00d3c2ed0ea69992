#!/bin/sh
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
