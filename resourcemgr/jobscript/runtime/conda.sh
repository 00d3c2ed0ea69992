#!/bin/sh
# Makes "conda activate" work in a setup, and likewise mamba and micromamba.
#
# That needs a shell function, which "conda init" defines in a block of ~/.bashrc or ~/.zshrc. Only an interactive
# shell gets that far. The block takes a second to run, and activates the base environment. So each tool that the user
# has gets a stub, which runs the block when it is needed.

# slipway_conda_block conda|mamba prints that tool's block, for any POSIX shell. It fails if there is none.
slipway_conda_block() {
	for slipway_rc in ~/.bashrc "${ZDOTDIR:-$HOME}/.zshrc"; do
		command grep -qs "^# >>> $1 initialize >>>" "$slipway_rc" || continue
		command sed -n -e "s/'shell\.[a-z]*'/shell.posix/; s/--shell [a-z]*/--shell posix/" \
			-e "/^# >>> $1 initialize >>>/,/^# <<< $1 initialize <<</p" "$slipway_rc"
		return
	done
	return 1
}

slipway_is_function() { [ "$(command -v "$1")" = "$1" ]; }

# slipway_conda_stub TOOL ARGUMENT...
slipway_conda_stub() {
	unset -f "$1"
	case ${2-} in
	*activate) ;;
	*)
		# Other commands need no function, if the tool is in PATH.
		if command -v "$1" >/dev/null; then
			slipway_add_conda_stub "$1"
			command "$@"
			return
		fi
		;;
	esac
	# Before version 2, mamba is part of conda's block.
	[ "$1" = conda ] || eval "$(slipway_conda_block mamba)"
	[ "$1" = micromamba ] || slipway_is_function "$1" || eval "$(slipway_conda_block conda)"
	slipway_is_function "$1" || case $1 in
	conda) eval "$("${CONDA_EXE:-conda}" shell.posix hook)" ;;
	*) eval "$("$1" shell hook --shell posix)" ;;
	esac
	"$@"
}

slipway_add_conda_stub() { eval "$1() { slipway_conda_stub $1 \"\$@\"; }"; }

# slipway_has_conda TOOL reports whether the user has the tool. A setup may ask that with "command -v".
slipway_has_conda() {
	command -v "$1" >/dev/null && return
	[ "$1" = conda ] && [ -x "${CONDA_EXE-}" ] && return
	command grep -Eqs "^(__conda_setup=.*/$1'|export MAMBA_EXE=.*/$1['\"]|[[:space:]]*\. .*/profile\.d/$1\.sh)" \
		~/.bashrc "${ZDOTDIR:-$HOME}/.zshrc"
}

for slipway_tool in conda mamba micromamba; do
	if slipway_has_conda $slipway_tool && ! slipway_is_function $slipway_tool; then
		slipway_add_conda_stub $slipway_tool
	fi
done
