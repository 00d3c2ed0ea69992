#!/bin/sh
# The program of an allocation: a small scheduler on its first node, for the jobs within it.
#
#   keeper.sh FOLDER NOTE idle=SECONDS [ranks=N] [threads=N] [gpus=N] [memory=MB] [exclusive=1] [setting_NAME=VALUE]...
#
# It takes requests from keeper-control.sh, has keeper-queue.awk decide, and acts on the nodes through keeper-node.sh.
# FOLDER is the allocation's. In its folder "keeper" are:
#
#   requests/  an empty file for each request, whose name says all. Once the folder is gone, none can be made.
#   log        a row for each change of a job's state, which keeper-status.awk describes
#   nodes      "NODE CORES GPUS MEMORY" for each node, with the keeper's own first
#   ends       when the scheduler will end the allocation, in seconds since 1970, if it tells
#   settings   what keeper-node.sh needs to know
#   node.NAME  the CPUs and GPUs of a node that jobs have shared
#   visits/    the input and output of commands on the nodes
#
# Jobs inherit this script's environment, so its variables have names that no user's have.
#
# shellcheck disable=SC2154,SC2034

keeper_root=${1%/*} keeper_note=$2
slipway_keeper=$1/keeper slipway_files=${0%/*}
shift 2
slipway_idle=1800 slipway_ranks=0 slipway_threads=1 slipway_gpus=0 slipway_memory=0 slipway_exclusive=''
slipway_setting_killWait=10
keeper_nl='
'

# shellcheck source=/dev/null
. "$slipway_files/keeper-hooks.sh"

keeper_fail() {
	echo "slipway: $1" >&2
	exit 1
}

keeper_say() { echo "$(date '+%Y-%m-%d %H:%M:%S') $1"; }

# Sets keeper_now, in seconds. On Linux that takes no process, and no change of the date moves it.
keeper_read_clock() {
	IFS=. read -r keeper_now keeper_rest </proc/uptime || keeper_now=$(date +%s)
} 2>/dev/null

# ---------- Reaching the nodes ----------------------------------------------------------------------------------------

# keeper_on NODES VERB ARGUMENT... runs keeper-node.sh on some nodes, which are parted by commas, and waits for it.
keeper_on() (
	[ -n "$1" ] || exit 0
	keeper_others=,$1, keeper_own=''
	shift
	set -- "${BASH:-/bin/sh}" "$slipway_files/keeper-node.sh" "$slipway_keeper" "$@"
	case $keeper_others in *",$slipway_first_node,"*)
		keeper_others=${keeper_others%%",$slipway_first_node,"*},${keeper_others#*",$slipway_first_node,"}
		"$@" &
		keeper_own=$!
		;;
	esac
	keeper_others=${keeper_others#,}
	[ -z "$keeper_others" ] || slipway_on_nodes "${keeper_others%,}" "$@"
	[ -z "$keeper_own" ] || wait "$keeper_own"
) </dev/null

# Sets the variables that name the files of a job, or of a task, given as FOLDER[@TASK].
keeper_locate() {
	slipway_job=$1 slipway_dir=$keeper_root/${1%@*} slipway_suffix=''
	case $1 in *@*) slipway_suffix=.${1#*@} ;; esac
}

# Sets keeper_first to the first of a job's nodes, and keeper_others to the rest.
keeper_split_nodes() {
	keeper_first=${1%%,*} keeper_others=''
	[ "$keeper_first" = "$1" ] || keeper_others=${1#*,}
}

# ---------- One job ---------------------------------------------------------------------------------------------------

# keeper_attend JOB NODES THREADS GPUS MEMORY WHOLE SHARE... runs a job, and returns once nothing is left of it.
# Each SHARE becomes a line of keeper.share, with its colons as spaces.
keeper_attend() {
	trap : HUP TERM USR1 USR2 XCPU
	keeper_locate "$1"
	keeper_nodes=$2 slipway_threads=$3 slipway_gpus=$4 slipway_memory=$5 keeper_whole=$6
	keeper_split_nodes "$2"
	shift 6
	command exec >>"$slipway_dir/scheduler$slipway_suffix" 2>&1 || return
	IFS=:
	for keeper_share; do
		# shellcheck disable=SC2086
		printf '%s %s %s %s %s\n' $keeper_share
	done >"$slipway_dir/keeper.share$slipway_suffix" || return
	unset IFS
	for keeper_share; do
		# A job that has all of a node needs to know it only for the GPUs of a second node.
		case ${keeper_others:+$keeper_has_gpus}/$keeper_share in /*:all:all) continue ;; esac
		keeper_node=${keeper_share%%:*}
		[ -s "$slipway_keeper/node.$keeper_node" ] || keeper_on "$keeper_node" describe "$slipway_job" "$keeper_node" &
	done
	wait
	set -- "$slipway_job" "$slipway_threads" "$slipway_gpus" "$slipway_memory" "$keeper_whole"
	if [ -e "$slipway_dir/keeper.pulse" ]; then
		echo "$keeper_first $*" >"$slipway_dir/keeper.granted" && keeper_await_terminal
	else
		slipway_start_step "$keeper_first" "${BASH:-/bin/sh}" "$slipway_files/keeper-node.sh" "$slipway_keeper" job "$@"
	fi
	keeper_read_exit
	[ "$keeper_status" != diskFull ] || keeper_explain_silence
	case $keeper_status in
	0 | neverStarted) ;;
	[1-9]*) keeper_on "$keeper_others" sweep "$slipway_job" ;;
	*) keeper_on "$keeper_nodes" sweep "$slipway_job" ;;
	esac
	# A scheduler that ends the allocation may get to the job before it gets to the keeper, and to sleep too.
	[ -z "$keeper_told" ] || [ -e "$slipway_dir/keeper.stopped$slipway_suffix" ] || sleep 2 || sleep 2
} </dev/null

# A step may fail without a word. Once this has been said, an empty file means that there is no room for one.
keeper_explain_silence() {
	[ -s "$slipway_dir/scheduler$slipway_suffix" ] || [ -e "$slipway_dir/keeper.stopped$slipway_suffix" ] ||
		echo "slipway: the job's step has ended before the job could start"
}

# slipway_blame REASON is for slipway_start_step, where the scheduler has said why the job failed.
# shellcheck disable=SC2317
slipway_blame() {
	keeper_read_exit
	[ "$keeper_status" = 0 ] || echo "$1" >"$slipway_dir/keeper.exit$slipway_suffix"
}

# An interactive job is started by keeper-control.sh, which has the terminal. That changes keeper.pulse every few seconds,
# and removes it at its end. The share is taken back after a minute without a change.
keeper_await_terminal() {
	keeper_last='' keeper_turns=0
	while [ $((keeper_turns += 1)) -le 200 ] && read -r keeper_pulse <"$slipway_dir/keeper.pulse"; do
		[ "$keeper_pulse" = "$keeper_last" ] || keeper_last=$keeper_pulse keeper_turns=0
		sleep 0.3
	done
	# NFS remembers that a file was absent, until its folder is listed again.
	set -- "$slipway_dir"/*
} 2>/dev/null

# Sets keeper_status to the exit code of the job's script, or else to the reason why it has none. keeper_told is set
# unless the job has ended by itself.
keeper_read_exit() {
	if ! read -r keeper_status keeper_told <"$slipway_dir/keeper.exit$slipway_suffix"; then
		keeper_status=launchFailed keeper_told=1
		[ ! -e "$slipway_dir/started$slipway_suffix" ] || keeper_status=stepKilled
		set -- "$slipway_dir/keeper.exit$slipway_suffix="*
		[ ! -e "$1" ] || keeper_status=${1##*=}
	fi
	[ "$keeper_status" = launchFailed ] || return 0
	# For a job that has not started, these files are empty only if they found no room.
	for keeper_file in keeper.share keeper.node keeper.hosts keeper.cores keeper.binding keeper.exit scheduler; do
		keeper_file=$slipway_dir/$keeper_file$slipway_suffix
		[ ! -e "$keeper_file" ] || [ -s "$keeper_file" ] || keeper_status=diskFull
	done
} 2>/dev/null

# keeper_signal JOB NODES VERB [SIGNAL]. The job's script hears first, so that it knows why its ranks end.
keeper_signal() {
	trap : HUP TERM USR1 USR2 XCPU
	keeper_locate "$1"
	keeper_split_nodes "$2"
	[ "$3" != stop ] || true >"$slipway_dir/keeper.stopped$slipway_suffix"
	keeper_on "$keeper_first" "$3" "$slipway_job" "${4--}"
	keeper_on "$keeper_others" "$3" "$slipway_job" "${4--}"
}

# keeper_visit ID NODE runs a command for keeper-control.sh, which waits for the file that ends in "over".
keeper_visit() {
	keeper_on "$2" visit "$1" 2>>"$slipway_keeper/visits/$1.trouble"
	true >"$slipway_keeper/visits/$1.over"
}

# ---------- Deciding --------------------------------------------------------------------------------------------------

keeper_add_event() { keeper_events=$keeper_events$1$keeper_nl; }

# A request's name is VERB+WORD+WORD.
keeper_read_request() {
	IFS=+
	set -f
	# shellcheck disable=SC2086
	set -- $1
	set +f
	unset IFS
	case $1 in
	run)
		# The first word is the allocation.
		read -r keeper_rest keeper_needs <"$keeper_root/$2/keeper.request" && keeper_add_event "run $2 $keeper_needs"
		;;
	visit) keeper_visit "$2" "$3" </dev/null >/dev/null & ;;
	cancel | hold | release | signal) keeper_add_event "$*" ;;
	esac
}

# Reads requests in the order in which they were made. That matters most for those from before the allocation's start.
# If ls has missed some, they are read after the others.
keeper_read_requests() {
	keeper_sorted=''
	# shellcheck disable=SC2012
	[ $# = 1 ] || keeper_sorted=$(unset QUOTING_STYLE CLICOLOR_FORCE && ls -dtr -- "$@" 2>/dev/null | sed 's|.*/||')
	for keeper_request; do
		case $keeper_nl$keeper_sorted$keeper_nl in *"$keeper_nl${keeper_request##*/}$keeper_nl"*) continue ;; esac
		keeper_sorted=$keeper_sorted$keeper_nl${keeper_request##*/}
	done
	for keeper_request in $keeper_sorted; do keeper_read_request "$keeper_request"; done
}

# Finds the jobs that have ended. keeper_running holds PID:JOB for each that has been started.
keeper_collect() {
	keeper_left=''
	for keeper_entry in $keeper_running; do
		if kill -0 "${keeper_entry%%:*}" 2>/dev/null; then
			keeper_left="$keeper_left $keeper_entry"
			continue
		fi
		wait "${keeper_entry%%:*}"
		keeper_locate "${keeper_entry#*:}"
		keeper_read_exit
		keeper_add_event "done $slipway_job $keeper_status"
	done
	keeper_running=$keeper_left
}

# Gives up on a job whose step outlasts KILL, as on a node that hangs.
keeper_abandon() {
	for keeper_entry in $keeper_running; do
		[ "${keeper_entry#*:}" != "$1" ] || kill -s KILL "${keeper_entry%%:*}"
	done
}

# Carries out what keeper-queue.awk makes of the events. If awk cannot run, the events are kept for the next turn.
keeper_decide() {
	keeper_answer=$(printf '%s' "$keeper_state$keeper_events" | LC_ALL=C awk -f "$slipway_files/keeper-queue.awk" \
		-v now="$keeper_now" -v killWait="$slipway_setting_killWait") || return
	keeper_events='' keeper_deadline=''
	keeper_state=${keeper_answer#*"--$keeper_nl"}$keeper_nl
	keeper_words=''
	set -f
	IFS=$keeper_nl
	# shellcheck disable=SC2086
	set -- ${keeper_answer%%"--$keeper_nl"*}
	unset IFS
	for keeper_line; do
		# shellcheck disable=SC2086
		keeper_act $keeper_line
	done
	set +f
	[ -z "$keeper_words" ] || keeper_say "${keeper_words#; }"
}

# Rows that a full disk does not take are kept for the next turn, on a line apart from what it has taken of them.
keeper_write_rows() {
	if printf '%s' "$keeper_rows" >>"$slipway_keeper/log"; then
		keeper_rows=''
	else
		keeper_rows=$keeper_nl${keeper_rows#"$keeper_nl"}
	fi
} 2>/dev/null

# Until the log has a job, only its request shows it. The queue passes over a job that it gets again.
keeper_remove_requests() {
	if [ -z "$keeper_rows" ]; then
		rm -f -- "$@"
		return
	fi
	for keeper_request; do
		case ${keeper_request##*/} in run+*) ;; *) rm -f -- "$keeper_request" ;; esac
	done
}

keeper_act() {
	keeper_verb=$1
	shift
	case $keeper_verb in
	log) keeper_rows="$keeper_rows$* .$keeper_nl" ;;
	say) keeper_words="$keeper_words; $*" ;;
	wake) keeper_deadline=$1 ;;
	start)
		(set +f && keeper_attend "$@") &
		keeper_running="$keeper_running $!:$1"
		;;
	send) (set +f && keeper_signal "$@") & ;;
	abandon) keeper_abandon "$1" ;;
	refuse)
		keeper_locate "$1"
		shift
		echo "$*" >>"$slipway_dir/scheduler"
		;;
	esac
}

# Takes one look at the requests and the jobs. Listing a folder has NFS ask its server whether the folder has changed,
# which is all that an idle turn costs. A request goes only once the log has its effect, so status always sees one.
keeper_turn() {
	keeper_read_clock
	set -- "$slipway_keeper/requests"/*
	[ "$1" != "$slipway_keeper/requests/*" ] || set --
	[ $# = 0 ] || keeper_read_requests "$@"
	[ -z "$keeper_running" ] || keeper_busy=$keeper_now
	keeper_collect
	[ "$keeper_stopped" != new ] || { keeper_stopped=heard && keeper_add_event end; }
	[ $# = 0 ] || keeper_busy=$keeper_now
	if [ $# != 0 ] || [ -n "$keeper_events" ] || [ "$keeper_now" -ge "${keeper_deadline:-$((keeper_now + 1))}" ]; then
		keeper_changed=$keeper_now
		keeper_decide
	fi
	[ -z "$keeper_rows" ] || keeper_write_rows
	[ $# = 0 ] || keeper_remove_requests "$@"
}

# Looks often while jobs come and go, and spares the file server and the node otherwise.
keeper_pause() {
	if [ $((keeper_now - keeper_changed)) -lt 10 ]; then
		sleep 0.03
	elif [ -z "$keeper_running" ] && [ $((keeper_now - keeper_changed)) -lt 600 ]; then
		sleep 0.1
	else
		sleep 0.3
	fi
}

# Succeeds once no request can be made any more. rmdir fails if one has come, and the file server decides which was first.
keeper_close_requests() {
	rm -f -- "$slipway_keeper/requests"/.[!.]*
	rmdir "$slipway_keeper/requests" || [ ! -d "$slipway_keeper/requests" ]
} 2>/dev/null

# ---------- Starting and ending ---------------------------------------------------------------------------------------

keeper_read_arguments() {
	keeper_settings="slipway_setting_killWait=$slipway_setting_killWait$keeper_nl"
	for keeper_word; do
		keeper_line="slipway_${keeper_word%%=*}=$(slipway_quote "${keeper_word#*=}")"
		eval "$keeper_line"
		case $keeper_word in setting_*) keeper_settings=$keeper_settings$keeper_line$keeper_nl ;; esac
	done
}

keeper_find_nodes() {
	keeper_listed=$(slipway_nodes) || keeper_fail "the scheduler does not tell which nodes the allocation has"
	keeper_listed=$(printf '%s\n' "$keeper_listed" | awk -v gpus="$slipway_gpus" -v memory="$slipway_memory" '
		!NF { next }
		!($1 in cores) { order[++count] = $1 }
		{ cores[$1] += NF > 1 ? $2 : 1 }
		NF > 2 { ownGpus[$1] += $3 }
		NF > 3 { ownMemory[$1] += $4 }
		END { for (i = 1; i <= count; i++) {
			node = order[i]
			printf "%s %d %d %d\n", node, cores[node], node in ownGpus ? ownGpus[node] : gpus, node in ownMemory ? ownMemory[node] : memory
		} }')
	[ -n "$keeper_listed" ] || keeper_fail "the scheduler names no node of the allocation"
	slipway_first_node=${keeper_listed%% *}
	keeper_has_gpus=$(printf '%s\n' "$keeper_listed" | awk '$3 > 0 { print 1; exit }')
	keeper_state=$(printf '%s\n' "$keeper_listed" | sed 's/^/node /')$keeper_nl
}

keeper_open() {
	keeper_settings="${keeper_settings}keeper_umask=$(umask) slipway_first_node=$(slipway_quote "$slipway_first_node")"
	umask 077
	# A scheduler may run the allocation again, on other nodes. Its earlier jobs are over then. No request may be seen
	# while the log ends in "closed", since that job would be called failed, and then run.
	if [ -e "$slipway_keeper/log" ]; then
		rm -f -- "$slipway_keeper"/node.* "$slipway_keeper/ends"
		printf '\nclosed\nopen\n' >>"$slipway_keeper/log" || return
	fi
	mkdir -p "$slipway_keeper/requests" "$slipway_keeper/visits" || return
	keeper_time=$(slipway_end_time)
	case $keeper_time in '' | *[!0-9]*) ;; *) echo "$keeper_time" >"$slipway_keeper/ends" ;; esac
	printf '%s\n' "$keeper_settings" >"$slipway_keeper/settings" &&
		printf '%s\n' "$keeper_listed" >"$slipway_keeper/nodes.new" &&
		mv "$slipway_keeper/nodes.new" "$slipway_keeper/nodes" &&
		echo open >>"$slipway_keeper/log"
}

# Events that awk will not take, as when its script has been deleted, must not keep the nodes.
keeper_end() {
	keeper_add_event end
	keeper_tries=0
	while :; do
		keeper_turn
		if [ -z "$keeper_running" ] && { [ -z "$keeper_events" ] || [ $((keeper_tries += 1)) -gt 10 ]; }; then
			! keeper_close_requests || break
		fi
		sleep 0.1
	done
	echo closed >>"$slipway_keeper/log"
	slipway_keeper_end
	kill -s ALRM "$keeper_guard"
}

unset SLIPWAY_RANK OMP_NUM_THREADS
keeper_stopped='' keeper_running='' keeper_events='' keeper_deadline='' keeper_rows=''
trap 'keeper_stopped=new' HUP INT TERM USR2 XCPU
trap : USR1 ALRM
keeper_read_arguments "$@"
keeper_find_nodes
keeper_open || keeper_fail "cannot write in $slipway_keeper: is the disk full?"
keeper_guard=$(keeper_on "$slipway_first_node" start-guard $$)
slipway_keeper_start || keeper_fail "the allocation's nodes cannot be reached"
true 2>/dev/null >"$keeper_note"
keeper_say "holding $(printf '%s\n' "$keeper_listed" | awk '{ cores += $2 } END { print cores, "cores on", NR, NR == 1 ? "node" : "nodes" }')"

keeper_read_clock
keeper_busy=$keeper_now keeper_changed=$keeper_now
while [ -z "$keeper_stopped" ]; do
	keeper_turn
	if [ $((keeper_now - keeper_busy)) -gt "$slipway_idle" ] && keeper_close_requests; then
		keeper_end
		keeper_say "released after $slipway_idle seconds without work"
		exit 0
	fi
	keeper_pause
done
keeper_say "told to end"
keeper_end
exit 143
