#!/bin/sh
# Ends the ssh-agent that the parent shell has started, as many profiles do. An agent has a session of its own, so
# nothing else would. This fails if the variables name no such agent. With the argument "later", the agent lasts as long
# as the parent does.
#
# These lines are joined into one, which csh and fish must pass on between single quotes. So each is a whole command,
# without a single quote, a backslash or an exclamation mark. The line shows in ps, where profiles look for the agent
# by its name, so that name is not in it.

exec </dev/null >/dev/null 2>&1
PATH=$PATH:/usr/bin:/bin
[ "${SSH_AGENT_PID-}" -gt 1 ] && kill -0 "$SSH_AGENT_PID" || exit 1
# An agent's entry in /proc is closed even to its user. But a new one has a pid between the parent's and this shell's,
# though pids may have wrapped. An old one may have such a pid from an earlier round, but not a new socket as well.
[ $(((PPID < SSH_AGENT_PID) + (SSH_AGENT_PID < $$) + ($$ < PPID))) = 2 ] || exit 1
[ -n "$(find -L "${SSH_AUTH_SOCK-}" -prune -type s -mmin -3)" ] || exit 1
# keychain and its like save the agent for all later logins, so there is only this one, and it is the user's.
grep -qs "SSH_AGENT_PID.$SSH_AGENT_PID;" ~/.keychain/* ~/.ssh/* ~/.ssh?agent* "${XDG_RUNTIME_DIR:-$HOME}"/ssh* && exit 1
[ "${1-}" = later ] || { kill "$SSH_AGENT_PID"; exit; }

wait="while kill -0 $PPID && kill -0 $SSH_AGENT_PID; do sleep 1; done"
# The watcher must outlive the signals that end a job or a build, and be taken for no part of one.
trap "" HUP INT TERM
cd / && exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
set -- /bin/sh -c "($wait; kill $SSH_AGENT_PID) &"
command -v setsid && set -- setsid "$@"
exec env -i PATH="$PATH" "$@"
