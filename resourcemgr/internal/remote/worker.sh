#!/bin/sh
# The functions of a shell that is kept open. A request is three lines: a prelude, a mark,
# and a body, with code as one quoted word. The prelude runs in this shell. The body runs
# in a subshell, so it may exit and change what it likes.
#
# The processes that frame a reply start after the prelude, and take longer than most
# bodies. So an empty prelude is sent ahead while the shell is idle.
#
# shellcheck disable=SC2154

trap 'kill -s KILL -- "-$PPID" 2>/dev/null' EXIT
umask 077
export LC_ALL=C
unset CDPATH TAR_OPTIONS TMOUT

slipway_receive() {
	IFS= read -r slipway_word || { kill -s KILL "$$" && exit; }
}

slipway_request() {
	slipway_receive
	slipway_own=$slipway_word
	slipway_receive
	printf '\n%s\n' "$slipway_own"
	eval "eval $slipway_word" </dev/null
}

# Prints the request's mark and output, and then its errors and status, each after the line $1.
slipway_frame() {
	{ slipway_errors=$(slipway_request 2>&1 >&3 3>&-); } 3>&1
	slipway_status=$?
	printf '\n%s\n%s\n%s\n%s\n' "$1" "$slipway_errors" "$1" "$slipway_status"
}

# sshd leaves Nagle's algorithm on, so a reply in two writes would cost two round trips:
# dd makes it one.
slipway_serve() {
	while slipway_receive && eval "eval $slipway_word"; do
		slipway_frame "$1" | dd ibs=32768 obs=65536 2>/dev/null || exit
	done
}

# A server notices that a laptop has vanished only when it has something to send.
slipway_keepalive() {
	while sleep "$1"; do echo >&2; done </dev/null >/dev/null &
}

slipway_folder() {
	[ -d "$1" ] || mkdir -p "$1" || exit
}

# Replaces a file with the format $2, in such a way that a reader sees all of it or none.
slipway_keep() {
	[ ! -e "$1" ] || return 0
	# shellcheck disable=SC2059
	printf "$2" >"$1.$3" && mv -f "$1.$3" "$1" && return
	rm -f "$1.$3"
	exit 1
}

slipway_plain() {
	[ -e "$1" ] || return
	[ -f "$1" ] && return
	printf %s "$1" >&2
	exit 3
}

# slipway_read OPTIONS FOLDER /NAME... prints those of the files that exist as an archive,
# which is the one portable way to get their times. OPTIONS are tar's.
slipway_read() {
	slipway_options=$1 slipway_base=$2
	shift 2
	slipway_count=$#
	for slipway_file; do
		! slipway_plain "$slipway_base$slipway_file" || set -- "$@" ".$slipway_file"
	done
	shift "$slipway_count"
	[ $# != 0 ] || return 0
	cd -P "$slipway_base/" || exit
	# shellcheck disable=SC2086
	exec tar $slipway_options -chf - "$@"
}

# slipway_read_at FILE OFFSET LIMIT BLOCK prints where the blocks that hold that part start,
# those blocks, and a line with the size. That line is empty if the file ends within them.
slipway_read_at() {
	slipway_plain "$1" || return 0
	slipway_size='' slipway_from=$2 slipway_count=$(($3 / $4 + 2))
	# dd fails on an offset that no file can have.
	if [ "$2" -lt 0 ] || [ "$2" -gt 1000000000000 ]; then
		slipway_size=$(wc -c <"$1") || exit
		slipway_from=$(($2 < 0 ? slipway_size + $2 : $2 < slipway_size ? $2 : slipway_size))
	fi
	# With the byte before, a file that has not grown still gives a block.
	slipway_skip=$((slipway_from > 0 ? (slipway_from - 1) / $4 : 0))
	echo $((slipway_skip * $4))
	{ slipway_report=$(dd if="$1" bs="$4" skip=$slipway_skip count=$slipway_count 2>&1 >&3); } 3>&1 ||
		{ printf %s "$slipway_report" >&2 && exit 1; }
	if [ -z "$slipway_size" ]; then
		case $slipway_report in
		[0-9]*+1\ records\ in*) ;;
		*) if [ -s "$1" ]; then slipway_size=$(wc -c <"$1") || exit; else slipway_size=0; fi ;;
		esac
	fi
	printf '\n%s' "$slipway_size"
}

slipway_list() {
	[ -d "$1" ] || return 0
	cd "$1" || exit 1
	[ -r . ] || { echo Permission denied >&2 && exit 1; }
	for slipway_file in * .[!.]* ..?*; do
		if [ -e "$slipway_file" ] || [ -h "$slipway_file" ]; then printf '%s\0' "$slipway_file"; fi
	done
}

slipway_any_file() {
	for slipway_file; do
		[ ! -f "$slipway_file" ] || return 0
	done
	return 1
}

# slipway_but_folders PREFIX NAME... prints the names that are not folders, each after the prefix.
slipway_but_folders() {
	slipway_prefix=$1
	shift
	for slipway_file; do
		[ -d "$slipway_file" ] || printf '%s\0' "$slipway_prefix$slipway_file"
	done
}

# Looks into a folder up to $2 times, and removes the files that it finds and prints their names.
slipway_take() {
	slipway_folder "$1"
	cd "$1" || exit
	slipway_rounds=$2 slipway_round=0
	until set -- * && slipway_any_file "$@"; do
		[ $((slipway_round += 1)) -lt "$slipway_rounds" ] || return 0
		if [ "$slipway_round" -le 5 ]; then sleep 0.03; else sleep 0.15; fi || sleep 1
	done
	slipway_but_folders ./ "$@" | xargs -0 rm -f || exit
	slipway_but_folders '' "$@"
}
