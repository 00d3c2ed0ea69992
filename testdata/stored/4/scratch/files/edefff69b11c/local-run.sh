#!/bin/sh
# Is one job of the local manager, or one task of it, from submission to its end.
#
#   local-run.sh slipway-job=FOLDER[@TASK] ROOT [SETTING]...
#
# The first argument is how local-control.sh knows this process. The two scripts
# speak through files named local.* in the job's folder.

# When a terminal is hung up, only the exit of its first process ends the others.
if [ "$1" = terminal ]; then
	trap : INT QUIT
	local_folder=$2
	shift 2
	"${BASH:-sh}" "$0" "slipway-job=$local_folder" "$@"
	exit
fi

# xargs would give up on the whole array if a task died of a signal. Each task has a
# process group of its own, except where there is no setsid, as on macOS.
if [ "$1" = task ]; then
	if command -v setsid >/dev/null; then
		setsid "${BASH:-sh}" "$0" "slipway-job=$2@$6" "$3" "$4" "$5"
	else
		"${BASH:-sh}" "$0" "slipway-job=$2@$6" "$3" "$4" "$5" shared
	fi
	read -r local_status <"$3/$2/local.ended.$6" && [ "$local_status" = 0 ] || exit 1
	exit
fi

local_mark=${1#*=} local_root=$2 local_control=${0%/*}/local-control.sh
local_folder=${local_mark%@*}
local_dir=$local_root/$local_folder
slipway_local_task=${local_mark#"$local_folder"}
slipway_local_task=${slipway_local_task#@}
local_suffix=${slipway_local_task:+.$slipway_local_task}
slipway_local_id=${slipway_local_task:+$SLIPWAY_ARRAY}
: "${slipway_local_id:=$$}"
unset SLIPWAY_ARRAY
local_walltime='' local_tasks='' local_limit=16 local_waits='' local_watchdog='' local_killWait=5 local_shared=''
shift 2

local_note() { (umask 077 && printf '%s\n' "${2-}" >"$local_dir/local.$1"); }

for local_setting; do
	case $local_setting in
	walltime=*) local_walltime=${local_setting#*=} ;;
	tasks=*) local_tasks=${local_setting#*=} ;;
	limit=*) local_limit=${local_setting#*=} ;;
	killWait=*) local_killWait=${local_setting#*=} ;;
	shared) local_shared=1 ;;
	success=* | any=*) local_waits="$local_waits $local_setting" ;;
	hold)
		# The release may have come first.
		local_note held
		[ ! -e "$local_dir/local.released" ] || rm -f "$local_dir/local.held"
		;;
	esac
done

local_round=0
local_pause() {
	if [ $((local_round += 1)) -le 50 ]; then sleep 0.1; else sleep 0.5; fi
}

[ -z "$local_waits" ] || local_note waiting
for local_wait in $local_waits; do
	local_other=${local_wait#*=} local_status=''
	# A job that was killed leaves no note.
	until [ -s "$local_root/$local_other/local.ended" ]; do
		[ $((local_round % 10)) != 9 ] || [ "$(sh "$local_control" alive "$local_root" "$local_other")" != no ] || break
		local_pause
	done
	read -r local_status <"$local_root/$local_other/local.ended"
	if [ "${local_wait%%=*}" = success ] && [ "$local_status" != 0 ]; then
		local_note dependency
		exit 1
	fi
done 2>/dev/null
[ -z "$local_waits" ] || rm -f "$local_dir/local.waiting"

while [ -e "$local_dir/local.held" ]; do local_pause; done
[ ! -e "$local_dir/local.cancelled" ] && [ ! -e "$local_dir/local.cancelled$local_suffix" ] || exit 1

if [ -n "$local_tasks" ]; then
	echo "$local_tasks" | tr , '\n' | awk -F '[-:]' '{ for (i = $1; i <= (NF > 1 ? $2 : $1); i += NF > 2 ? $3 : 1) print i }' |
		SLIPWAY_ARRAY=$$ xargs -n 1 -P "$local_limit" "${BASH:-sh}" "$0" task "$local_folder" "$local_root" "killWait=$local_killWait" "walltime=$local_walltime"
	local_note ended $?
	exit
fi

if [ -n "$local_walltime" ]; then
	sh "$local_control" watch "$local_root" "$local_mark" "$local_walltime" </dev/null >/dev/null 2>&1 &
	local_watchdog=$!
fi

set --
# shellcheck disable=SC2034 # The job script reads it.
slipway_sourced=1 slipway_measures=''
# shellcheck source=/dev/null
. "$local_dir/job.sh"
local_status=$?

# The job script has set a private umask. A second copy has no status, and leaves no note.
[ -z "${slipway_status-}" ] || echo "$local_status" >"$local_dir/local.ended$local_suffix"
[ -z "${slipway_unwritable-}" ] || true >"$local_dir/local.diskFull$local_suffix"

# local_end STATUS|KILL. Only this process can tell what the job has used, and it does so as it ends.
local_end() {
	[ -z "$slipway_measures" ] || slipway_measure_job "$1"
	[ "$1" != KILL ] || kill -s KILL 0
	exit "$1"
}

[ ! -e "$local_dir/local.timeout$local_suffix" ] || local_end "$local_status"
[ -z "$local_watchdog" ] || kill "$local_watchdog" 2>/dev/null
# As under a scheduler, what the program left in the background ends with the
# job. After a cancel it still has its time to do so.
[ -n "$local_shared" ] || [ -e "$local_dir/local.cancelled" ] || [ -e "$local_dir/local.cancelled$local_suffix" ] || local_end KILL
local_end "$local_status"
