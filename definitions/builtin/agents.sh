#!/bin/sh
# The keeper's hooks for a scheduler that has no steps. It only has to start one agent.sh on each further node of an
# allocation, and all else reaches that node as a request in the agent's folder.
#
# A scheduler's own commands will not do for each request. pbsdsh brings no login environment, and goes by the position
# of a node in the whole job. qrsh -inherit takes a second, and refuses more tasks than a node has slots.
#
# The scheduler's script follows this one, and defines
#
#   slipway_start_agent NODE COMMAND...   runs COMMAND and a script after it there, and returns when that has ended
#
# shellcheck disable=SC2154,SC2034

# slipway_sees FOLDER NAME succeeds if a listing has that name. See agent.sh for why.
slipway_sees() {
	for slipway_entry in "$1"/*; do
		[ "$slipway_entry" != "$1/$2" ] || return 0
	done
	return 1
}

# Pauses for longer as a wait goes on. The caller starts slipway_pauses at 0.
slipway_back_off() {
	case $((slipway_pauses += 1)) in
	? | [1-2]?) sleep 0.02 ;;
	??) sleep 0.1 ;;
	[1-2]??) sleep 0.3 ;;
	*) sleep 1 ;;
	esac
}

# Keeps one agent running. Where the site does not let the scheduler start it, ssh may.
slipway_keep_agent() {
	slipway_agent=$slipway_keeper/agents/$1 slipway_told=''
	exec </dev/null >"$slipway_agent/log" 2>&1
	trap '' QUIT USR1 USR2 ALRM XCPU
	trap 'slipway_told=1' HUP INT TERM
	slipway_start_agent "$1" /usr/bin/env "SLIPWAY_AGENT=$slipway_agent"
	if [ -z "$slipway_told" ] && ! slipway_sees "$slipway_agent" ready; then
		ssh -n -o BatchMode=yes -o ConnectTimeout=30 -o LogLevel=ERROR "$1" "exec $(slipway_quote /usr/bin/env \
			"SLIPWAY_AGENT=$slipway_agent" SLIPWAY_AGENT_NEEDS_PARENT=1 /bin/sh -l "$slipway_files/agent.sh")"
	fi
	# A signal to the job ends pbsdsh, but not the agent.
	[ -n "$slipway_told" ] || true >"$slipway_agent/gone"
}

slipway_dismiss_agents() { rm -f -- "$slipway_keeper"/agents/*/open; }

# Fails, with the words of what was to start it, unless the agent of a node comes up.
slipway_await_agent() {
	until slipway_sees "$slipway_keeper/agents/$1" ready; do
		if slipway_sees "$slipway_keeper/agents/$1" gone || [ "$slipway_pauses" -gt 450 ]; then
			echo "slipway: nothing can be started on $1, neither through the scheduler nor by ssh; ask for one node"
			cat -- "$slipway_keeper/agents/$1/log"
			return 1
		fi >&2
		slipway_back_off
	done
}

slipway_keeper_start() {
	slipway_others=$(awk 'NR > 1 { print $1 }' "$slipway_keeper/nodes")
	[ -n "$slipway_others" ] || return 0
	# A requeued allocation finds those of its last run.
	rm -rf -- "$slipway_keeper/agents"
	for slipway_other in $slipway_others; do
		slipway_agent=$slipway_keeper/agents/$slipway_other
		(umask 077 && mkdir -p -- "$slipway_agent" && true >"$slipway_agent/open") || return
		(slipway_keep_agent "$slipway_other" &)
	done
	(slipway_outlive_keeper &)
	slipway_pauses=0
	for slipway_other in $slipway_others; do
		slipway_await_agent "$slipway_other" && continue
		slipway_dismiss_agents
		return 1
	done
}

# This is for a keeper that is killed by itself, as for want of memory.
slipway_outlive_keeper() {
	exec </dev/null >/dev/null 2>&1
	trap '' HUP INT QUIT USR1 USR2 ALRM XCPU
	while kill -0 $$; do sleep 2; done
	slipway_dismiss_agents
}

slipway_keeper_end() { slipway_dismiss_agents; }

# slipway_ask_agent FOLDER CODE [PID] has the agent of that folder run shell code. It prints the code's output at the
# end, and returns its status, or 255 as ssh does. It waits no longer than the process PID lives.
slipway_ask_agent() (
	umask 077
	slipway_call=$(mktemp "$1/call.XXXXXX") || exit 255
	printf '%s\n' "$2" >"$slipway_call" && mv -- "$slipway_call" "$slipway_call.request" || exit 255
	slipway_pauses=0
	until slipway_sees "$1" "${slipway_call##*/}.status"; do
		if [ -e "$1/gone" ] || [ ! -e "$1/open" ]; then
			rm -f -- "$slipway_call".*
			echo "slipway: the allocation has lost its node ${1##*/}" >&2
			exit 255
		fi
		[ -z "${3-}" ] || kill -0 "$3" 2>/dev/null || exit 255
		slipway_back_off
	done
	read -r slipway_status <"$slipway_call.status"
	cat -- "$slipway_call.output"
	rm -f -- "$slipway_call".*
	exit "${slipway_status:-255}"
)

slipway_on_node() {
	slipway_agent=$slipway_keeper/agents/$1
	shift
	slipway_ask_agent "$slipway_agent" "exec $(slipway_quote "$@")"
}

# For slipway_narrow: has the job's MPI launchers reach its other nodes through the agents.
slipway_lend_agents() {
	export SLIPWAY_AGENTS="$slipway_keeper/agents" SLIPWAY_REMOTE_SCRIPT="$slipway_files/agents-rsh.sh"
	# These are for a launcher that the user's own script runs.
	export HYDRA_HOST_FILE="$slipway_hosts"
	export OMPI_MCA_orte_default_hostfile="$slipway_hosts" PRTE_MCA_prte_default_hostfile="$slipway_hosts"
	export SLIPWAY_MPI_SETUP="$slipway_files/agents-mpi.sh"
	# shellcheck source=/dev/null
	. "$SLIPWAY_MPI_SETUP"
}
