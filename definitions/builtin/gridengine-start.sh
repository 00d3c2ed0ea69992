#!/bin/sh
# The first process of a Grid Engine job. It runs the job script, and makes up for two habits:
# -hold_jid waits for a job's end but not for its success, and the exit codes 99 and 100 keep
# a job in the queue.
#
#   gridengine-start.sh JOBSCRIPT [FOLDER...]
#
# Each FOLDER is that of a job that must have succeeded. A job leaves these in its own:
#
#   succeeded.TASK  the number of tasks in the job, once this one has succeeded
#   cleared         that those jobs had succeeded, so their folders may go
#   declined        "declined ID TASK" for each task that did not run, because one had not
_script=$1 _folder=${1%/*} _task=0 _tasks=1
shift
case $SGE_TASK_ID in
[1-9]*) _task=$SGE_TASK_ID _tasks=$(((SGE_TASK_LAST - SGE_TASK_FIRST) / SGE_TASK_STEPSIZE + 1)) ;;
esac

note() { (umask 077 && echo "$2" >>"$_folder/$1"); }

succeeded() {
	set -- "${_folder%/*}/$1"/succeeded.*
	[ -f "$1" ] && read -r _wanted <"$1" && [ $# -ge "$_wanted" ]
}

if [ $# -gt 0 ] && [ ! -e "$_folder/cleared" ]; then
	for _other; do
		succeeded "$_other" && continue
		note declined "declined $JOB_ID $_task"
		exit 1
	done
	note cleared ''
fi

# Signals come to the whole process group, and are the job script's to deal with.
trap : HUP INT QUIT TERM USR1 USR2 ALRM XCPU
read -r _first <"$_script" || exit 1
"${_first#??}" "$_script"
_status=$?
case $_status in
0) note "succeeded.$_task" "$_tasks" ;;
99 | 100) exit 1 ;;
esac
exit "$_status"
