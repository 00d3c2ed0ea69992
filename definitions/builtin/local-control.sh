#!/bin/sh
# Looks at and acts on the jobs of the local manager.
#
#   local-control.sh VERB ROOT FOLDER[@TASK] [ARGUMENT]
#
# How a job was stopped is in the name of an empty file, which even a full disk takes.
umask 077
verb=$1 root=$2 known=''

locate() {
	job=$1 folder=${1%@*}
	task=${job#"$folder"}
	task=${task#@}
	dir=$root/$folder suffix=${task:+.$task}
}

fail() {
	echo "$*" >&2
	exit 1
}

# Prints the table that local-members.awk describes, for all jobs.
processes() {
	listing=$(ps -ww -U "$(id -u)" -o pid= -o ppid= -o pgid= -o stat= -o args=) || return
	{
		printf '%s\0' /proc/[0-9]*/environ | LC_ALL=C xargs -0 grep -aszHE '^SLIPWAY_(JOB|RANK)=' 2>/dev/null | tr '\0' '\n'
		echo "$known" | sed 's/^/known /'
		printf '%s\n' "$listing"
	} | LC_ALL=C awk -f "${0%/*}/local-members.awk"
}

# Sets members to the job's part of that table, and fails if it has none.
find_members() {
	members=$(processes) || fail "the processes cannot be listed"
	members=$(echo "$members" | awk -v job="$job" '$1 == job || index($1, job "@") == 1')
	[ -n "$members" ]
}

# send SIGNAL CONDITION signals the members for which an awk condition holds.
send() {
	pids=$(echo "$members" | awk "$2"' { print $2 }')
	[ -n "$pids" ] || return
	# Some may have just ended.
	# shellcheck disable=SC2086
	kill -s "$1" $pids 2>/dev/null || :
}

# shellcheck disable=SC2016
supervisors='$3 == "leader" || $3 == "supervisor"' programs='$3 == "rank" || $3 == "other"' ranks='$3 == "rank"'

# The supervisor hears first, so that it knows why its program ends, and is killed
# last, so that it can record how.
stop() {
	# A job that has ended by itself keeps its own end.
	[ ! -e "$dir/local.ended$suffix" ] || return
	true >"$dir/local.$1$suffix"
	find_members || return
	# shellcheck disable=SC2016
	kill_wait=$(ps -ww -o args= -p "$(echo "$members" | awk '$3 == "leader" || NR == 1 { pid = $2 } END { print pid }')" | sed -n 's/.* killWait=\([0-9]*\).*/\1/p')
	send TERM "$supervisors"
	send TERM "$programs"
	send CONT 1
}

insist() {
	known=$members
	deadline=$(($(date +%s) + ${kill_wait:-5}))
	while sleep 0.2 && find_members && [ "$(date +%s)" -le "$deadline" ]; do known=$members; done
	for victims in "$programs" "$programs" 1 1 1; do
		find_members || return
		known=$members
		send KILL "$victims"
		sleep 0.2
	done
}

status() {
	table=$(processes) || fail "the processes cannot be listed"
	node=$(uname -n)
	# A later row about the same job wins, so a job is over only once its processes are.
	# The last pattern is for dependency and diskFull.
	for folder; do
		for file in "$root/$folder"/local.cancelled* "$root/$folder"/local.timeout* "$root/$folder"/local.d*; do
			[ -e "$file" ] || continue
			verdict=${file##*/local.} task=-
			case $verdict in *.*) task=${verdict#*.} ;; esac
			case $verdict in
			cancelled*) echo "$folder $task - cancelled - -" ;;
			*) echo "$folder $task - failed ${verdict%.*} -" ;;
			esac
		done
	done
	echo "$table" | awk '
		NF { jobs[$1] = 1; all[$1, $3]++; stopped[$1, $3] += $4 == "T" }
		$3 == "leader" { leader[$1] = $2 }
		END { for (job in jobs) {
			role = all[job, "rank"] ? "rank" : "other"
			print job, (job in leader && job !~ /@/ ? leader[job] : "-"), (all[job, role] && all[job, role] == stopped[job, role] ? "suspended" : "running")
		} }' | while read -r mark pid state; do
		locate "$mark"
		set -- "$dir/started$suffix" "$dir/started$suffix".*
		if [ ! -d "$dir" ]; then
			continue
		elif [ -e "$dir/local.cancelled" ] || [ -e "$dir/local.cancelled$suffix" ] || [ -e "$dir/local.timeout$suffix" ]; then
			[ -e "$1" ] || [ -e "$2" ] || continue
		elif [ -e "$dir/local.ended$suffix" ]; then
			continue
		elif [ -e "$dir/local.held" ] && [ ! -e "$1" ]; then
			state=held
		elif [ ! -e "$1" ] && [ ! -e "$2" ]; then
			state=queued
		fi
		where=$node reason=-
		case $state in held | queued) where=- ;; esac
		[ "$state" != queued ] || [ ! -e "$dir/local.waiting" ] || reason=dependency
		echo "$folder ${task:--} $pid $state $reason $where"
	done
}

locate "${3-}"
case $verb in
status)
	shift 2
	status "$@"
	;;
alive) find_members || echo no ;;
cancel)
	stop cancelled || exit 0
	# This must outlast the SSH session that asked for it, whose process group ends with it.
	if command -v setsid >/dev/null; then
		SLIPWAY_MEMBERS=$members setsid setsid sh "$0" insist "$root" "$job" "$kill_wait" </dev/null >/dev/null 2>&1
	else
		set -m
		insist </dev/null >/dev/null 2>&1 &
	fi
	;;
insist)
	members=$SLIPWAY_MEMBERS kill_wait=$4
	insist
	;;
watch)
	trap '' HUP
	sleep "$4" &
	trap 'kill $!; exit' TERM
	wait
	trap '' TERM
	find_members && [ ! -e "$dir/local.cancelled$suffix" ] && stop timeout && insist
	;;
hold | release)
	[ -z "$task" ] || fail "this machine holds and releases an array only as a whole"
	find_members || fail "the job has no processes"
	if [ "$verb" = release ]; then
		true >"$dir/local.released" && rm -f "$dir/local.held"
	else
		[ ! -e "$dir/started" ] || fail "the job has already started"
		true >"$dir/local.held"
	fi
	;;
pause)
	# The second round is for children that were born during the first.
	find_members || fail "the job has no processes"
	send "$4" "$programs"
	! find_members || send "$4" "$programs" || :
	;;
signal)
	find_members || fail "the job has no processes"
	# In an array the tasks are meant, not what deals them out.
	# shellcheck disable=SC2016
	case $members in *@*) members=$(echo "$members" | awk '$1 ~ /@/') ;; esac
	# The job script takes note of these. Any other would kill it.
	case $4 in HUP | INT | QUIT | TERM | USR1 | USR2 | ALRM | XCPU) send "$4" "$supervisors" ;; esac
	# A launcher would pass the signal on a second time, or die of it.
	send "$4" "$ranks" || send "$4" "$programs" || :
	;;
node)
	table=$(processes) || fail "the processes cannot be listed"
	# Only Linux has these files.
	# shellcheck disable=SC2016
	measures=$(awk 'NR == 1 { print $1 } /^Mem(Total|Available):/ { print $2 }' /proc/loadavg /proc/meminfo 2>/dev/null | xargs)
	# shellcheck disable=SC2016
	echo "$table" | awk -v node="$(uname -n)" -v cores="$(getconf _NPROCESSORS_ONLN)" -v measures="$measures" '
		{ job = $1; sub(/@.*/, "", job) }
		$3 == "leader" && $1 == job { leader[job] = $2 }
		$3 == "rank" && $4 == "R" { used++; running[job]++ }
		$3 == "rank" { jobs++ }
		END {
			state = !jobs ? "idle" : used < cores ? "mixed" : "busy"
			for (job in running) if (job in leader) shares = shares " " leader[job] "*" running[job]
			print node, cores, used < cores ? used + 0 : cores, state, "@" measures "@" shares
		}'
	;;
details)
	# The list of jobs names one by the pid of its leader.
	table=$(processes) || fail "the processes cannot be listed"
	# shellcheck disable=SC2016
	job=$(echo "$table" | awk -v pid="$3" '$2 == pid && $3 == "leader" && $1 !~ /@/ { print $1 }')
	[ -n "$job" ] || fail "the job has no processes"
	locate "$job"
	find_members || fail "the job has no processes"
	echo "Folder=$dir"
	# shellcheck disable=SC2016
	ps -ww -o pid= -o args= -p "$(echo "$members" | awk '{ print $2 }' | xargs | tr ' ' ,)" |
		cut -c 1-200 | sed 's/^ *\([0-9]*\) */Process \1=/'
	;;
*) fail "there is no verb $verb" ;;
esac
