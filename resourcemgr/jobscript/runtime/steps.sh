#!/bin/sh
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
