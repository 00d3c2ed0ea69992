#!/bin/sh
# Starts every session. $slipway_lent is set if the session may use the user's agent.
#
# shellcheck disable=SC2154,SC2034

slipway_forwarded=''
# An agent with no pid is sshd's, which each session gets once any has asked for it.
if [ -z "${SSH_AGENT_PID-}" ]; then
	[ -z "$slipway_lent" ] || slipway_forwarded=${SSH_AUTH_SOCK-}
	unset SSH_AUTH_SOCK
fi
