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
# csh takes -l only as its sole option.
case $SHELL in *csh) exec "$SHELL" -c "$become" ;; esac
exec "${SHELL:-/bin/sh}" -l -c "$become"
