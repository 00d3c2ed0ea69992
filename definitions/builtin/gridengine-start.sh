#!/bin/sh
# The first process of a Grid Engine job. It runs the job script, and makes up for two habits:
# -hold_jid waits for a job's end but not for its success, and the exit codes 99 and 100 keep
# a job in the queue. A user's script keeps the second habit, and only calls this before and after.
#
#   gridengine-start.sh JOBSCRIPT [FOLDER...]
#   gridengine-start.sh before JOBSCRIPT [FOLDER...]
#   gridengine-start.sh after JOBSCRIPT STATUS
#
# Each FOLDER is that of a job that must have succeeded. A job leaves these in its own:
#
#   succeeded.TASK  the number of tasks in the job, once this one has succeeded
#   cleared         that those jobs had succeeded, so their folders may go
#   declined        "declined ID TASK" for each task that did not run, because one had not
_step=''
case $1 in before | after) _step=$1 && shift ;; esac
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

before() {
	[ $# -gt 0 ] && [ ! -e "$_folder/cleared" ] || return 0
	for _other; do
		succeeded "$_other" && continue
		note declined "declined $JOB_ID $_task"
		exit 1
	done
	note cleared ''
}

after() { [ "$1" != 0 ] || note "succeeded.$_task" "$_tasks"; }

case $_step in
before) before "$@" ;;
after) after "$1" ;;
*)
	before "$@"
	# Signals come to the whole process group, and are the job script's to deal with.
	trap : HUP INT QUIT TERM USR1 USR2 ALRM XCPU
	read -r _first <"$_script" || exit 1
	"${_first#??}" "$_script"
	_status=$?
	after "$_status"
	# The shepherd stops passing on a terminal's output when the job ends, and nothing tells how far it has come.
	[ ! -t 1 ] || sleep 1
	case $_status in 99 | 100) exit 1 ;; esac
	exit "$_status"
	;;
esac
