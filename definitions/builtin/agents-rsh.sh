#!/bin/sh
# A remote shell for MPI launchers within an allocation, which goes through the node's agent.
#
#   agents-rsh.sh [OPTION...] NODE WORD...
#
# It is made for their daemons, which talk over connections of their own, and end when those do. So the command has no
# input, and its output comes when it has ended. Hydra starts this in a session of its own, which a scheduler
# would leave behind, so it also ends with its launcher.
#
# shellcheck source=/dev/null
. "${SLIPWAY_REMOTE_SCRIPT%/*}/keeper-hooks.sh"

while :; do
	case ${1-} in -*) shift ;; *) break ;; esac
done
_node=${1?no node is named}
shift
while :; do
	case ${1-} in -*) shift ;; *) break ;; esac
done

# Open MPI writes the command for the shell of the user's account, as it would for ssh.
_shell=$(getent passwd "$(id -u)" 2>/dev/null | cut -d : -f 7)
case $_shell in *csh) ;; *) _shell=/bin/sh ;; esac

# Open MPI also drops the domain from a node's name.
for _agent in "$SLIPWAY_AGENTS/$_node" "$SLIPWAY_AGENTS/$_node".* "$SLIPWAY_AGENTS/${_node%%.*}"; do
	[ -d "$_agent" ] || continue
	# The daemon is found as it is here. The rest of the environment may hold secrets, and is the launcher's to send.
	slipway_ask_agent "$_agent" "cd $(slipway_quote "$PWD") 2>/dev/null
		export $(slipway_quote "PATH=$PATH" ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"})
		exec $(slipway_quote "$_shell" -c "$*")" "$PPID" >&2
	_status=$?
	# Hydra would wait for ever for a daemon that is lost.
	[ "$_status" != 255 ] || [ ! -e "$_agent/gone" ] || [ "$PPID" = 1 ] || kill -s KILL "$PPID" 2>/dev/null
	exit "$_status"
done

# The keeper's node has no agent, and is the first of any job that has it. A launcher may not know it by that name.
read -r _first _ <"${SLIPWAY_AGENTS%/*}/nodes"
[ "${_node%%.*}" != "${_first%%.*}" ] || exec "$_shell" -c "$*"
echo "slipway: $_node is not a node of the allocation" >&2
exit 255
