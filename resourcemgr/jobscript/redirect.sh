#!/bin/sh
# The part of a job script that sends output to files that the user named.
#
# shellcheck disable=SC2154,SC2034

# Sets slipway_path to where a stream goes, and makes that file ready.
slipway_output() {
	case $1 in
	'') slipway_path=$slipway_dir/$2$slipway_suffix && return ;;
	/*) slipway_path=$1 ;;
	*) slipway_path=$PWD/$1 ;;
	esac
	[ -d "${slipway_path%/*}/" ] || command -p mkdir -p -- "${slipway_path%/*}"
	[ ! -d "$slipway_path" ] || slipway_path=${slipway_path%/}/$slipway_folder$slipway_suffix.$2
	if [ -n "$slipway_append" ]; then true >>"$slipway_path"; else true >"$slipway_path"; fi 2>/dev/null ||
		slipway_fail 1 "cannot write the output file $slipway_path"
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
