#!/bin/sh
# The part of the runtime that prepares the program's surroundings, and becomes the program.
#
# shellcheck disable=SC2154,SC2034

# In a subshell, $$ is still the pid of its parent.
slipway_find_pid() {
	read -r slipway_pid slipway_rest </proc/self/stat || slipway_pid=$(exec sh -c 'echo "$PPID"')
} 2>/dev/null

# slipway_run has put standard error on 9.
slipway_prepare() {
	exec 2>&9 9>&-
	[ -n "$slipway_terminal$slipway_batch" ] || slipway_connect
	umask "$slipway_umask"
	slipway_find_pid
	slipway_take_steps first-node ''
}

# A message may quote the user's text, and ends up on a terminal. So control characters, and
# those of Unicode that change the direction of writing, become question marks.
slipway_fail() {
	slipway_controls=$(printf '\302[\200-\237]|\330\234|\342\200[\216\217\250-\256]|\342\201[\246-\251]')
	{ printf 'slipway: %s' "$2" | LC_ALL=C command -p tr '\001-\037\177' '[?*]' && echo; } |
		LC_ALL=C command -p sed -E "s/$slipway_controls/?/g" >&2
	exit "$1"
}

# Sets slipway_file to the program's name, and slipway_executable to its path if it exists. A bare name
# is looked for in PATH, and then in the folder.
slipway_find() {
	slipway_file=$1
	case $slipway_file in
	-*) slipway_file=./$slipway_file ;;
	*/*) ;;
	*) [ ! -f "./$slipway_file" ] || slipway_pick "$slipway_file" || slipway_file=./$slipway_file ;;
	esac
	slipway_executable=''
	slipway_pick "$slipway_file" && slipway_executable=$slipway_found
}

# slipway_require program|wrapper NAME is slipway_find for what must exist.
slipway_require() {
	slipway_find "$2" && return
	[ ! -d "$slipway_file" ] || slipway_fail 126 "$slipway_file is a folder, not a program"
	[ ! -e "$slipway_file" ] || slipway_fail 126 "$slipway_file is not a program that you may run; chmod +x makes a script one"
	slipway_fail 127 "the $1 $slipway_file is not found, in PATH or from $PWD"
}

slipway_exec() {
	# The program may exist only within the wrapper, or be a script that the tool gives an interpreter.
	if [ -n "$slipway_user_wrapper$slipway_tool_finds" ]; then slipway_find "$1"; else slipway_require program "$1"; fi
	shift
	[ -z "$slipway_launched" ] || slipway_open_input
	[ -z "$slipway_within" ] || slipway_take_share
	export SLIPWAY_RANK="$slipway_rank"
	if [ -n "$slipway_wrapped" ]; then slipway_wrap "$slipway_file" "$@"; else slipway_become "$slipway_file" "$@"; fi
}

slipway_become() {
	[ -z "$slipway_redirects" ] || [ "$slipway_rank" != 0 ] || slipway_settle_outputs discard
	if [ -n "$slipway_label" ]; then
		[ "$slipway_role" = rank ] || slipway_label_program
		export PYTHONUNBUFFERED=1 GFORTRAN_UNBUFFERED_PRECONNECTED=y
		# AddressSanitizer refuses to start behind a preloaded library, lest that replace malloc, which stdbuf's does not.
		# Of two settings of an option the later counts, so the user's own hold.
		export ASAN_OPTIONS="verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}"
		# The library that stdbuf preloads might not load in a container.
		[ -n "$slipway_user_wrapper" ] || ! slipway_pick stdbuf || set -- "$slipway_found" -oL -eL "$@"
	fi
	# Hydra leaves its own pipes open in each rank, and waits until they close. A container runtime's helper that outlives
	# a killed rank, such as squashfuse, would hold the job for ever. Only bash can close descriptors above 9.
	if [ -n "$slipway_user_wrapper" ] && [ -n "${PMI_FD-}" ] && [ -n "${MPI_LOCALRANKID-}" ] && slipway_pick bash; then
		# shellcheck disable=SC2016
		set -- "$slipway_found" -p -c 'for slipway_fd in /proc/self/fd/*; do
			case ${slipway_fd##*/} in 0 | 1 | 2 | "$PMI_FD" | *[!0-9]*) ;; *) eval "exec ${slipway_fd##*/}>&-" ;; esac
		done; exec "$@"' sh "$@"
	fi
	exec "$@"
}
