#!/bin/bash
# Reads the login profile as bash itself would, in a bash that was started with --noprofile.
#
# Where chsh is not allowed, users end their profile with "exec zsh". That shell would know nothing of the command that
# bash was given, and would take the job's input for its commands. So exec does nothing in a file that this shell reads.
#
# shellcheck disable=SC1090,SC1091,SC2317

set --
slipway_replaces=0 slipway_bash_env=${BASH_ENV-} slipway_conda_level=${CONDA_SHLVL:-0}
slipway_conda_prefix=${CONDA_PREFIX-} slipway_conda_name=${CONDA_DEFAULT_ENV-}

slipway_complaint="slipway: the login profile on $HOSTNAME ends the shell before the setup can run"
slipway_complaint="$slipway_complaint; it should do that only in an interactive shell"
# Whether the redirections below still hold by then depends on how the shell ends.
trap 'echo "$slipway_complaint" 2>/dev/null >&9 || echo "$slipway_complaint" >&2' EXIT
{
	[ ! -r /etc/profile ] || . /etc/profile
	shopt -qo posix || exec() {
		if [ "$BASH_SUBSHELL" != 0 ] || [ -z "${BASH_SOURCE[1]-}" ]; then builtin exec "$@"; fi
		[ $# = 0 ] || slipway_replaces=1
	}
	for slipway_profile in ~/.bash_profile ~/.bash_login ~/.profile /dev/null; do
		[ ! -r "$slipway_profile" ] || break
	done
	. "$slipway_profile"
	[ "${BASH_ENV-}" = "$slipway_bash_env" ] || [ ! -r "${BASH_ENV-}" ] || . "$BASH_ENV"
} 9>&2 </dev/null >/dev/null 2>&1
trap - EXIT
# The function cannot make a redirection last, so it stays only for a setup that may read such a file again.
case $slipway_replaces$BASH_EXECUTION_STRING in 1*.bashrc* | 1*.bash_profile* | 1*.profile*) ;; *) unset -f exec ;; esac

# The folders that PATH had before the profile are about to go first again. "conda activate" puts an environment in the
# place of the one that it takes for active, so that must not be one that the profile has left further back.
if [ "${CONDA_PREFIX-}" != "$slipway_conda_prefix" ]; then
	export CONDA_SHLVL=$slipway_conda_level
	[ -z "$slipway_conda_prefix" ] || export CONDA_PREFIX=$slipway_conda_prefix CONDA_DEFAULT_ENV=$slipway_conda_name
fi
