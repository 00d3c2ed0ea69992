#!/bin/sh
# The part of a job script that sends output to files that the user named.
#
# A file that is to be replaced keeps its content until the program has been found. What setup
# prints meanwhile is in the job's folder, and stays there if the program never starts.
#
# shellcheck disable=SC2154,SC2034

# Sets slipway_path to where a stream goes, and makes sure that it can be written.
slipway_output() {
	case $1 in
	'') slipway_path=$slipway_dir/$2$slipway_suffix && return ;;
	/*) slipway_path=$1 ;;
	*) slipway_path=$PWD/$1 ;;
	esac
	[ -d "${slipway_path%/*}/" ] || command -p mkdir -p -- "${slipway_path%/*}"
	[ ! -d "$slipway_path" ] || slipway_path=${slipway_path%/}/$slipway_folder$slipway_suffix.$2
	[ -p "$slipway_path" ] || { true >>"$slipway_path"; } 2>/dev/null || slipway_fail 1 "cannot write the output file $slipway_path"
}

# The paths are exported, since the login shell may come between this and slipway_redirect.
slipway_name_outputs() {
	slipway_output "$slipway_out" stdout
	export SLIPWAY_STDOUT="$slipway_path"
	[ "${slipway_err:+named}$slipway_merge" = 1 ] || slipway_output "$slipway_err" stderr
	export SLIPWAY_STDERR="$slipway_path"
	[ -z "$slipway_append" ] || slipway_redirect
}

# slipway_take_over STREAM FILE moves what the job has printed so far to the named file.
slipway_take_over() {
	set -- "$slipway_dir/$1$slipway_suffix" "$2"
	[ "$1" != "$2" ] && [ -s "$1" ] || return 0
	command -p cat -- "$1" >>"$2" && true >"$1"
}

slipway_redirect() {
	[ -n "${SLIPWAY_STDOUT-}" ] || return 0
	slipway_out=$SLIPWAY_STDOUT slipway_err=$SLIPWAY_STDERR
	unset SLIPWAY_STDOUT SLIPWAY_STDERR
	for slipway_path in "$slipway_out" "$slipway_err"; do
		case $slipway_path in "$slipway_dir/stdout$slipway_suffix" | "$slipway_dir/stderr$slipway_suffix") continue ;; esac
		[ -n "$slipway_append" ] || [ ! -f "$slipway_path" ] || true >"$slipway_path"
	done
	slipway_take_over stdout "$slipway_out"
	slipway_take_over stderr "$slipway_err"
	(umask 077 && printf '%s\0' "$slipway_out" "$slipway_err" >"$slipway_dir/paths$slipway_suffix")
	slipway_notify
	if [ ! -p "$slipway_dir/stderr.pipe$slipway_suffix" ]; then
		exec >>"$slipway_out" 2>>"$slipway_err"
		return
	fi
	# A line break tells a copier that its file is named. Streams that share a file share a pipe, to keep their order.
	exec >"$slipway_dir/stdout.pipe$slipway_suffix" 2>&1
	echo
	# shellcheck disable=SC3013
	[ "$slipway_out" -ef "$slipway_err" ] && return
	exec 2>"$slipway_dir/stderr.pipe$slipway_suffix"
	echo >&2
}

# Sets slipway_log to the file that slipway_redirect has recorded for a stream. The dot keeps a final line break.
# shellcheck disable=SC2016
slipway_read_log() {
	slipway_log=$(command -p xargs -0 sh -c '[ "$0" = stdout ] || shift; printf %s. "$1"' "$1" <"$slipway_dir/paths$slipway_suffix")
	slipway_log=${slipway_log%.}
}

# For a copier. It fails if the stream is never redirected.
slipway_await_log() {
	read -r slipway_line && slipway_read_log "$1"
}
