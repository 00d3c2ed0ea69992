#!/bin/sh
# The first process of a PBS job: becomes the user's login shell, and then the
# job script.
#
#   pbs-start.sh JOBSCRIPT
#
# Given a script, PBS starts the login shell too, but leaves it there as the
# script's parent. That shell dies of any signal to the job, and PBS then kills
# the rest before the program can act on the signal.
#
# shellcheck disable=SC2016
read -r first <"$1" || exit
export SLIPWAY_SH="${first#??}" SLIPWAY_SCRIPT="$1"
become='exec "$SLIPWAY_SH" "$SLIPWAY_SCRIPT"'

# A profile may end by becoming another shell, which loses -c. That shell then finds the command on its input.
case $SHELL in
*csh)
	# csh takes -l only as its sole option, and could not take a terminal back.
	[ ! -t 0 ] || exec "$SHELL" -c "$become"
	exec "$SHELL" -l <<END
$become </dev/null
END
	;;
esac
become="$become <&9 9<&-"
exec "${SHELL:-/bin/sh}" -l -c "$become" 9<&0 <<END
$become
END
