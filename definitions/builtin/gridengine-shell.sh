#!/bin/sh
# Starts a user's script as sge_shepherd would have. Which shell reads a script, and whether as a login shell, follows
# from -S, the request files, the queue and the cluster's configuration. The job's spool folder has the outcome.
#
#   gridengine-shell.sh [--binary] SCRIPT [ARGUMENT...]
#
# --binary is for a script that has -b y, and so is run as a program.
# The variables here have Slipway's prefix, since one that the job had exported would reach the script changed.

# A starter_method may hide the spool folder, as a container does, and tells of the same in variables.
slipway_path=${SGE_STARTER_SHELL_PATH:-${SHELL:-/bin/sh}}
slipway_mode=${SGE_STARTER_SHELL_START_MODE:-posix_compliant}
slipway_login='' slipway_binary=''
if [ -r "${SGE_JOB_SPOOL_DIR-}/config" ]; then
	while IFS= read -r slipway_line; do
		case $slipway_line in
		shell_path=*) slipway_path=${slipway_line#*=} ;;
		shell_start_mode=*) slipway_mode=${slipway_line#*=} ;;
		use_login_shell=1) slipway_login=1 ;;
		handle_as_binary=1) slipway_binary=1 ;;
		esac
	done <"$SGE_JOB_SPOOL_DIR/config"
fi
if [ "$1" = --binary ]; then
	slipway_mode=unix_behavior
	shift
fi
export JOB_SCRIPT="$1"

case $slipway_mode in
unix_behavior)
	# The script is not run itself, since its file system may forbid that.
	IFS= read -r slipway_line <"$1"
	case $slipway_line in '#!'*) ;; *) exec /bin/sh "$@" ;; esac
	read -r slipway_path slipway_option <<-END
		${slipway_line#??}
	END
	exec "$slipway_path" ${slipway_option:+"$slipway_option"} "$@"
	;;
script_from_stdin)
	exec <"$1"
	shift
	set -- -s "$@"
	;;
esac

# Unless the job is a binary one, the login shell has run already, and what Slipway has set since must stand.
if [ -z "$slipway_login" ] || [ -z "$slipway_binary" ]; then exec "$slipway_path" "$@"; fi
case $slipway_path in
*csh)
	# It takes -l only as its sole argument, so its name must start with a dash.
	[ -x /usr/bin/perl ] || exec "$slipway_path" "$@"
	# shellcheck disable=SC2016
	exec /usr/bin/env PERL_BADLANG=0 /usr/bin/perl -e 'delete $ENV{PERL_BADLANG}; $shell = shift; exec $shell @ARGV' \
		"$slipway_path" "-${slipway_path##*/}" "$@"
	;;
*) exec "$slipway_path" -l "$@" ;;
esac
