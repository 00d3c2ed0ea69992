#!/bin/sh
# The part of the runtime that runs setup and loads modules.
#
# shellcheck disable=SC2154,SC2034

# Adds lines for the login shell, which stops if the last of them fails.
slipway_add_setup() {
	for slipway_line; do
		slipway_code=$slipway_code$slipway_line$slipway_nl
	done
	slipway_code=$slipway_code$slipway_nl$slipway_check$slipway_nl
}

# The login shell's first argument is code that prepares it for the setup.
# shellcheck disable=SC2016
slipway_begin_setup() {
	case $slipway_shell in
	# Within -c, csh runs on past an exit.
	*csh) slipway_check='if ($status) exec false' slipway_code=$slipway_csh_agent_code ;;
	*)
		slipway_check='slipway_status=$?; slipway_mind_agent; [ "$slipway_status" = 0 ] || exit "$slipway_status"'
		slipway_add_setup 'eval "$1"; set --; cd "$SLIPWAY_CWD"'
		;;
	esac
}

# Becomes the login shell, which runs the setup and then enters the job script again. What that shell's profile prints
# is dropped, and what it does to PATH and the folder is undone.
# shellcheck disable=SC2016
slipway_run_setup() {
	export SLIPWAY_PATH="$PATH" SLIPWAY_CWD="$PWD" SLIPWAY_SH="${BASH:-/bin/sh}" SLIPWAY_SCRIPT="$slipway_dir/job.sh"
	if [ "$slipway_role" = rank ]; then slipway_entry=remote; else slipway_entry=program; fi
	slipway_code=$slipway_code'exec "$SLIPWAY_SH" "$SLIPWAY_SCRIPT" '"$slipway_entry $slipway_task"
	case $slipway_shell in *csh) exec "$slipway_shell" -c "$slipway_code" ;; esac
	slipway_pick "$slipway_shell" || slipway_fail 127 "the shell $slipway_shell is not on this node"
	set -- -l -c "$slipway_code" setup
	slipway_rest='PATH=$SLIPWAY_PATH:$PATH'$slipway_nl$slipway_agent_code$slipway_conda_code
	export SLIPWAY_SSH_AGENT="${SSH_AUTH_SOCK-}"
	case $slipway_found in */bash) exec "$slipway_found" --noprofile "$@" "$slipway_profile_code$slipway_rest" ;; esac
	exec "$slipway_found" "$@" "exec 1>&7 2>&8 7>&- 8>&-; $slipway_rest" 7>&1 8>&2 >/dev/null 2>&1
}
