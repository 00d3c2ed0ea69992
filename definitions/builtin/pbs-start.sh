#!/bin/sh
# The first process of a PBS job: becomes the user's login shell, and then the
# job script.
#
#   pbs-start.sh JOBSCRIPT [LAUNCHER]
#
# Given a script, PBS starts the login shell too, but leaves it there as the
# script's parent. That shell dies of any signal to the job, and PBS then kills
# the rest before the program can act on the signal.
#
# shellcheck disable=SC2016
read -r first <"$1" || exit
export SLIPWAY_SH="${first#??}" SLIPWAY_SCRIPT="$1"
# An Open MPI that was not built for PBS would see this node alone, and would take
# a host that the file names once to have a slot for each core.
if [ -n "$2" ]; then
	export OMPI_MCA_orte_default_hostfile="$PBS_NODEFILE" OMPI_MCA_orte_set_default_slots=1
	export PRTE_MCA_prte_default_hostfile="$PBS_NODEFILE" PRTE_MCA_prte_set_default_slots=1
fi
become='exec "$SLIPWAY_SH" "$SLIPWAY_SCRIPT"'
# csh takes -l only as its sole option.
case $SHELL in *csh) exec "$SHELL" -c "$become" ;; esac
exec "${SHELL:-/bin/sh}" -l -c "$become"
