#!/bin/sh
# For a login shell, which calls slipway_mind_agent after its profile and after each piece of setup.
#
# shellcheck disable=SC2154

slipway_seen_agent='' slipway_given_agent=${SLIPWAY_SSH_AGENT-}
unset SLIPWAY_SSH_AGENT

# Has a new ssh-agent end with this shell, or with the program that takes its place.
slipway_mind_agent() {
	if [ "${SSH_AGENT_PID-}" != "$slipway_seen_agent" ] && /bin/sh -c "$slipway_end_agent" sh later; then
		# An empty agent of the profile's must not hide one that was forwarded.
		if [ -S "$slipway_given_agent" ] && ! ssh-add -l >/dev/null 2>&1; then
			export SSH_AUTH_SOCK="$slipway_given_agent"
			unset SSH_AGENT_PID
		fi
	fi
	slipway_seen_agent=${SSH_AGENT_PID-} slipway_given_agent=''
}
