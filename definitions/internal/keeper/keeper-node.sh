#!/bin/sh
# What the keeper does on a node. A scheduler may bring neither environment, output nor exit code, so all goes through
# the arguments and through files. JOB is FOLDER[@TASK].
#
#   keeper-node.sh KEEPER job JOB THREADS GPUS MEMORY WHOLE   runs the job's script, on the job's first node
#   keeper-node.sh KEEPER terminal JOB ...                    the same on a terminal
#   keeper-node.sh KEEPER stop|kill|sweep JOB
#   keeper-node.sh KEEPER signal JOB SIGNAL
#   keeper-node.sh KEEPER describe JOB NODE
#   keeper-node.sh KEEPER visit ID
#   keeper-node.sh KEEPER start-guard|guard PID
#
# shellcheck disable=SC2154,SC2034

slipway_keeper=$1 keeper_verb=$2 slipway_files=${0%/*}
shift 2
keeper_script='' keeper_told='' keeper_allocation=${slipway_keeper%/*}
keeper_allocation=${keeper_allocation##*/}
# shellcheck source=/dev/null
. "$slipway_keeper/settings" || exit 125
umask 077
# Some schedulers end the whole allocation if one of its tasks dies of a signal.
trap : HUP INT QUIT TERM USR1 USR2 XCPU

keeper_locate() {
	slipway_job=$1 slipway_dir=${slipway_keeper%/*/*}/${1%@*} slipway_task='' keeper_mark=SLIPWAY_JOB=$1
	case $1 in *@*) slipway_task=${1#*@} ;; esac
	slipway_suffix=${slipway_task:+.$slipway_task}
}

# Becomes a command, in a process group of its own, so that a job's "kill 0" stays within the job. The session stays,
# since some schedulers know their processes by it. A shell cannot undo that signals are ignored, as INT and QUIT are
# in the background.
keeper_become() {
	if [ -x /usr/bin/perl ]; then
		# shellcheck disable=SC2016
		PERL_BADLANG=0 exec /usr/bin/perl -e \
			'delete $ENV{PERL_BADLANG}; $SIG{$_} = "DEFAULT" for qw(HUP INT QUIT PIPE); setpgrp; exec @ARGV; exit 127' -- "$@"
	fi
	! command -v setsid >/dev/null || set -- setsid "$@"
	! env --default-signal true 2>/dev/null || set -- env --default-signal "$@"
	exec "$@"
}

# ---------- The processes of a job ------------------------------------------------------------------------------------

# Sets keeper_table to what keeper-members.awk prints. It fails if that has no process but the step.
keeper_find_members() {
	keeper_table=$({
		printf '%s\0' /proc/[0-9]*/environ | LC_ALL=C xargs -0 grep -aszHE "^(${keeper_mark%%=*}|SLIPWAY_RANK)=" 2>/dev/null |
			LC_ALL=C tr '\n\0' ' \n'
		ps -ww -U "$(id -u)" -o pid= -o ppid= -o pgid= -o stat= -o args=
	} | LC_ALL=C awk -f "$slipway_files/keeper-members.awk" -v mark="$keeper_mark" -v step="$slipway_job" -v script="$keeper_script")
	case $keeper_table in *supervisor* | *rank* | *other*) ;; *) return 1 ;; esac
}

# keeper_send SIGNAL ROLE... fails if no process has one of the roles. Some may have just ended.
keeper_send() {
	keeper_signal=$1 keeper_roles=" $* " keeper_pids=''
	# shellcheck disable=SC2086
	set -- $keeper_table
	while [ $# -ge 2 ]; do
		case $keeper_roles in *" $2 "*) keeper_pids="$keeper_pids $1" ;; esac
		shift 2
	done
	[ -n "$keeper_pids" ] || return
	# shellcheck disable=SC2086
	kill -s "$keeper_signal" $keeper_pids 2>/dev/null || :
}

keeper_terminate() {
	keeper_send TERM rank other
	keeper_send CONT supervisor rank other
}

# On the job's first node the step passes the signal on, once, however many tell it.
keeper_stop() {
	keeper_find_members
	! keeper_send TERM step || return 0
	keeper_send TERM supervisor
	keeper_terminate
	# An interactive shell ignores TERM.
	[ ! -e "$slipway_dir/keeper.pulse" ] || keeper_send HUP rank
}

# The job's script is killed last, so that it can record how its program has ended.
keeper_kill() {
	for keeper_victims in 'rank other' 'rank other' 'rank other supervisor' 'rank other supervisor'; do
		keeper_find_members || return 0
		# shellcheck disable=SC2086
		keeper_send KILL $keeper_victims
		case $keeper_table in *supervisor*) sleep 0.5 ;; esac
	done
}

# As under a scheduler, what a job has left in the background ends with it. After TERM it still has its time to do so.
keeper_sweep() {
	keeper_turns=0
	[ -z "$keeper_told" ] && [ ! -e "$slipway_dir/keeper.stopped$slipway_suffix" ] || keeper_turns=$((slipway_setting_killWait * 5))
	while [ $((keeper_turns -= 1)) -ge 0 ]; do
		keeper_find_members || return 0
		sleep 0.2
	done
	keeper_kill
}

# A launcher would pass the signal on a second time, or die of it, so it gets only those that pause and resume.
keeper_pass_signal() {
	keeper_find_members || return 0
	case $1 in
	STOP | CONT)
		# The second round is for children that were born during the first.
		keeper_send "$1" rank other
		keeper_find_members
		keeper_send "$1" rank other
		return 0
		;;
	HUP | INT | QUIT | TERM | USR1 | USR2 | ALRM | XCPU) keeper_send "$1" supervisor ;;
	esac
	keeper_send "$1" rank || :
}

# ---------- Running a job ---------------------------------------------------------------------------------------------

# Becomes the job's script, with the job's share for all that it sees of the allocation.
keeper_start_script() {
	slipway_share=$slipway_dir/keeper.share$slipway_suffix
	slipway_hosts=$slipway_dir/keeper.hosts$slipway_suffix
	slipway_cores=$slipway_dir/keeper.cores$slipway_suffix
	keeper_found=$(keeper=$slipway_keeper prefix=$slipway_dir/keeper. suffix=$slipway_suffix \
		awk -f "$slipway_files/keeper-binding.awk" "$slipway_keeper/nodes" "$slipway_share") || exit 125
	slipway_ranks=${keeper_found% *} keeper_cpus=${keeper_found#* }
	# shellcheck source=/dev/null
	. "$slipway_files/keeper-hooks.sh"
	slipway_narrow
	read -r keeper_line <"$slipway_dir/job.sh" || exit 125
	set -- "${keeper_line#??}" "$slipway_dir/job.sh"
	[ "$keeper_cpus" = - ] || ! command -v taskset >/dev/null || set -- taskset -c "$keeper_cpus" "$@"
	export SLIPWAY_JOB="$slipway_job" SLIPWAY_ALLOCATION="$keeper_allocation" SLIPWAY_UMASK="$keeper_umask"
	[ "$keeper_verb" != terminal ] || exec "$@"
	keeper_become "$@"
}

# shellcheck disable=SC2317
keeper_heard() {
	keeper_woken=1
	[ -z "$keeper_told" ] || return 0
	keeper_told=new
	[ -z "$keeper_script" ] || kill -s TERM "$keeper_script" 2>/dev/null
}

keeper_run_job() {
	slipway_threads=$1 slipway_gpus=$2 slipway_memory=$3 slipway_whole=${4#0}
	trap keeper_heard TERM
	trap 'keeper_woken=1' HUP INT QUIT USR1 USR2 XCPU
	if [ -n "$keeper_told" ] || [ -e "$slipway_dir/keeper.stopped$slipway_suffix" ]; then
		keeper_status=launchFailed
	elif [ "$keeper_verb" = terminal ]; then
		(keeper_start_script)
		keeper_status=$?
		keeper_sweep
	else
		keeper_start_script </dev/null &
		keeper_script=$!
		keeper_start_sentinel &
		keeper_sentinel=$!
		keeper_attend
		kill -s KILL "$keeper_sentinel" 2>/dev/null && wait "$keeper_sentinel" 2>/dev/null
		keeper_sweep
	fi
	[ "$keeper_status" != 125 ] || [ -e "$slipway_dir/started$slipway_suffix" ] || keeper_status=launchFailed
	# A full disk still has room for a name.
	keeper_exit=$slipway_dir/keeper.exit$slipway_suffix
	echo "$keeper_status $keeper_told" >"$keeper_exit" || true >"$keeper_exit=$keeper_status"
}

# A scheduler may signal all of a job's processes, or only this script, which is the task that it knows. The sentinel
# looks like one of the job's processes, so if it has died of TERM, they have had theirs.
keeper_start_sentinel() {
	# With the step's variables, a search would take it for a rank.
	keeper_become env -i PATH="$PATH" SLIPWAY_JOB="$slipway_job" SLIPWAY_ALLOCATION="$keeper_allocation" sleep 2000000000
} </dev/null >/dev/null 2>&1

keeper_pass_stop() {
	kill -s TERM "$keeper_script" 2>/dev/null
	[ -e "$slipway_dir/keeper.stopped$slipway_suffix" ] || sleep 0.2
	keeper_find_members
	! kill -0 "$keeper_sentinel" 2>/dev/null || keeper_terminate
}

# Waits for the job's script.
keeper_attend() {
	keeper_woken=1 keeper_status=''
	while [ -n "$keeper_woken" ]; do
		keeper_woken=''
		if [ "$keeper_told" = new ]; then
			keeper_told=told
			keeper_pass_stop
		fi
		wait "$keeper_script"
		keeper_waited=$?
		[ "$keeper_waited" = 127 ] && [ -n "$keeper_status" ] || keeper_status=$keeper_waited
	done
}

# ---------- The node itself -------------------------------------------------------------------------------------------

# Prints "HOST CPUS GPUS". The hardware threads of a core are next to each other.
keeper_describe() {
	awk -v host="$(uname -n)" -v gpus="${CUDA_VISIBLE_DEVICES:-${ROCR_VISIBLE_DEVICES:-${ZE_AFFINITY_MASK:--}}}" '
		function expand(list, into,    count, spans, i, ends, cpu, total) {
			count = split(list, spans, ",")
			for (i = 1; i <= count; i++) {
				if (split(spans[i], ends, "-") == 1) ends[2] = ends[1]
				for (cpu = ends[1] + 0; cpu <= ends[2] + 0; cpu++) into[++total] = cpu
			}
			return total
		}
		BEGIN {
			while ((getline <"/proc/self/status") > 0) if ($1 == "Cpus_allowed_list:") total = expand($2, allowed)
			for (i = 1; i <= total; i++) left[allowed[i]]
			for (i = 1; i <= total; i++) {
				file = "/sys/devices/system/cpu/cpu" allowed[i] "/topology/thread_siblings_list"
				if ((getline siblings <file) <= 0) siblings = allowed[i]
				close(file)
				count = expand(allowed[i] "," siblings, core)
				for (j = 1; j <= count; j++) if (core[j] in left) {
					cpus = cpus "," core[j]
					delete left[core[j]]
				}
			}
			print host, (total ? substr(cpus, 2) : "-"), gpus
		}'
}

# Several jobs may ask at once. One whose answer finds no room is left an empty file, which says so.
keeper_save_description() {
	if keeper_describe >"$slipway_keeper/node.$1.$$"; then
		mv "$slipway_keeper/node.$1.$$" "$slipway_keeper/node.$1"
	else
		true >"$slipway_dir/keeper.node$slipway_suffix"
	fi
}

keeper_visit() {
	(umask "$keeper_umask" && keeper_become "${BASH:-/bin/sh}" -s) <"$1.in" >"$1.out" 2>"$1.err"
	echo $? >"$1.status"
}

# Outlives a keeper that is killed, to end its jobs on this node: their process groups are not the allocation's.
keeper_guard() {
	trap 'kill $!; exit 0' ALRM
	while kill -0 "$1" 2>/dev/null; do
		sleep 1 &
		wait $!
	done
	keeper_mark=SLIPWAY_ALLOCATION=$keeper_allocation slipway_job=''
	keeper_kill
}

case $keeper_verb in
visit) keeper_visit "$slipway_keeper/visits/$1" ;;
start-guard)
	unset SLIPWAY_JOB SLIPWAY_ALLOCATION
	keeper_become /bin/sh "$0" "$slipway_keeper" guard "$1" >/dev/null 2>&1 &
	echo $!
	;;
guard) keeper_guard "$1" ;;
*)
	keeper_locate "$1"
	shift
	case $keeper_verb in
	job) keeper_run_job "$@" >>"$slipway_dir/scheduler$slipway_suffix" 2>&1 ;;
	terminal) keeper_run_job "$@" ;;
	describe) keeper_save_description "$1" ;;
	stop) keeper_stop ;;
	kill) keeper_kill ;;
	sweep) keeper_sweep ;;
	signal) keeper_pass_signal "$1" ;;
	esac
	;;
esac
exit 0
