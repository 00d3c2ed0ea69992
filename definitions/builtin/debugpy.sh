#!/bin/sh
# Starts a Python program for debugpy.toml.
#
#   debugpy.sh run PYTHON PROGRAM [ARGUMENT]...   becomes the program, with sitecustomize.py in its way
#   debugpy.sh check PYTHON PROGRAM               fails if the program's interpreter is here, and has no debugpy
#
# PYTHON runs a .py file that cannot run by itself.
action=$1 python=$2 program=$3
shift 3

# As in a job without a debugger, a bare name is looked for in PATH, and then in the folder.
case $program in
*/*) ;;
*) command -v -- "$program" >/dev/null || [ ! -f "./$program" ] || program=./$program ;;
esac
file=$(command -v -- "$program") || file=$program

first_line=''
[ ! -f "$file" ] || [ ! -x "$file" ] || [ "$(head -c 2 -- "$file")" != '#!' ] || read -r first_line <"$file"

interpreter=''
case $first_line:${file##*/} in
:*.py) interpreter=$python && set -- "$python" "$file" "$@" ;;
:python*) interpreter=$file && set -- "$program" "$@" ;;
*) set -- "$program" "$@" ;;
esac

if [ "$action" = check ]; then
	[ -n "$interpreter" ] || interpreter=$(printf '%s\n' "${first_line#??}" | tr ' \t' '[\n*]' | grep -m 1 'python[0-9.]*$')
	# What is not here may come from the build, or be in a container.
	[ -f "$file" ] && command -v -- "$interpreter" >/dev/null || exit 0
	exec "$interpreter" -c 'import importlib.util, sys
sys.exit(None if importlib.util.find_spec("debugpy") else sys.executable + " has no debugpy")'
fi

# Fails on an option of the interpreter that would keep sitecustomize.py from it.
check_options() {
	while shift && [ $# -gt 0 ]; do
		case $1 in
		-[XW]) shift ;;
		--*) ;;
		-*)
			case ${1%%[cmXW]*} in *[EIS]*)
				printf 'slipway: debugpy cannot be started under the option %s of Python; leave it out\n' "$1" >&2
				exit 125
				;;
			esac
			case ${1%%[XW]*} in *[cm]*) return ;; esac
			;;
		*) return ;;
		esac
	done
}

if [ -n "${SLIPWAY_ADAPTER-}" ]; then
	[ -z "$interpreter" ] || check_options "$@"
	# Output must show before a stop, and not when a buffer is full.
	export PYTHONPATH="${0%/*}${PYTHONPATH:+:$PYTHONPATH}" PYTHONUNBUFFERED=1
fi
if [ ! -e "$file" ] || ! command -v -- "$1" >/dev/null; then
	[ ! -e "$file" ] || program=$1
	printf 'slipway: the program %s is not found, in PATH or from %s\n' "$program" "$PWD" >&2
	exit 127
fi
exec "$@"
