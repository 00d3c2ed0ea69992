#!/bin/sh
# The command of an interactive job, as a copy beside the job script: qsub -x takes no arguments.
#
# When that command ends, Torque kills the process that passes the terminal's output on, and
# the last lines are lost. So this script outlives the job script by a moment.
trap : HUP INT QUIT TERM USR1 USR2 ALRM XCPU
"${0%/*}/job.sh"
status=$?
sleep 1
exit "$status"
