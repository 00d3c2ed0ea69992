#!/bin/sh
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
