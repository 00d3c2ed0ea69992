#!/bin/sh
# Runs commands on one node of an allocation, for as long as that lasts. agents.sh starts it, and says why.
#
#   SLIPWAY_AGENT=FOLDER agent.sh
#   agent.sh guard FOLDER
#
# FOLDER has the node's name, and in it are:
#
#   open               the agent ends when this has gone
#   ready, gone        the agent has started; it has ended, or could not start
#   call.ID.request    a shell script to run, which the agent renames to call.ID.running
#   call.ID.output     what that prints
#   call.ID.status     its exit status, once it has ended
#
# Files are looked for in a listing. NFS would remember for a minute that a name was missing.

# The scheduler signals all of a job at once, and the keeper then still needs its agents. Grid Engine would also kill
# the allocation if its task died of a signal.
outlast_signals() { trap : HUP INT QUIT TERM USR1 USR2 ALRM XCPU; }

# PBS starts a task with HUP and QUIT ignored, and a shell does the same with INT in the background. Programs would
# inherit that, and no shell can undo it.
with_default_signals() {
	! /usr/bin/env --default-signal true 2>/dev/null || exec /usr/bin/env --default-signal "$@"
	# shellcheck disable=SC2016
	! command -v perl >/dev/null || exec perl -e '$SIG{$_} = "DEFAULT" for keys %SIG; exec @ARGV' "$@"
	exec "$@"
}

# Without exec, a shell would keep a copy of the pipe to the guard.
answer() {
	exec </dev/null >/dev/null 2>&1
	outlast_signals
	(
		export SLIPWAY_AGENTS="${_folder%/*}"
		with_default_signals /bin/sh "$1.running"
	) >"$1.output" 2>&1
	echo $? >"$1.ended"
	mv -f -- "$1.ended" "$1.status"
}

serve() {
	outlast_signals
	true >"$_folder/ready" || return
	while :; do
		_open='' _pause=0.2
		for _file in "$_folder"/*; do
			case $_file in
			*/open) _open=1 ;;
			*.request)
				_call=${_file%.request} _pause=0.02
				mv -- "$_file" "$_call.running" || continue
				answer "$_call" &
				;;
			esac
		done
		[ -n "$_open" ] || return 0
		# sshd leaves a command running when its connection has gone, and so may Grid Engine when its job has.
		[ -z "$_link" ] || kill -0 "$_link" 2>/dev/null || return 0
		sleep "$_pause"
	done
}

# Prints the pids of all that the allocation's jobs run here.
members() {
	printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lsxzF "SLIPWAY_AGENTS=$1" | cut -d / -f 3
}

# Its input ends with the agent. Without cgroups, a scheduler misses the processes that have left the agent's session,
# and of what lsrun or ssh has started it knows nothing.
# shellcheck disable=SC2086
guard() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU
	while read -r _; do :; done
	_pauses=0
	while _pids=$(members "${1%/*}") && [ -n "$_pids" ] && [ $((_pauses += 1)) -le 30 ]; do
		[ "$_pauses" != 1 ] || kill -s TERM $_pids
		[ "$_pauses" -le 10 ] || kill -s KILL $_pids
		sleep 0.2
	done
	true >"$1/gone"
}

if [ "${1-}" = guard ]; then
	guard "$2" >/dev/null 2>&1
	exit 0
fi

_folder=${SLIPWAY_AGENT:?} _link=${SLIPWAY_AGENT_NEEDS_PARENT:+$PPID}
unset SLIPWAY_AGENT SLIPWAY_AGENT_NEEDS_PARENT SLIPWAY_AGENTS
# LSF copies these from the first node.
[ -z "${HOSTNAME-}" ] || HOSTNAME=${_folder##*/}
[ -d "${TMPDIR:-/}" ] || unset TMPDIR
outlast_signals
serve | $(command -v setsid) /bin/sh "$0" guard "$_folder"
exit 0
