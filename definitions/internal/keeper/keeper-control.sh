#!/bin/sh
# The commands for jobs within an allocation. They run on the login node, and reach the keeper only through its files.
#
#   keeper-control.sh submit|interactive ROOT FOLDER ALLOCATION KEY=VALUE...
#   keeper-control.sh renew ROOT ALLOCATION
#   keeper-control.sh status ROOT ENDED_ALLOCATIONS [FOLDER]...
#   keeper-control.sh cancel|hold|release|enter|processes|signal ROOT FOLDER[@TASK] [NODE|SIGNAL]
users_umask=$(umask)
umask 077
verb=$1 root=$2 here=${0%/*}
shift 2

fail() {
	echo "$*" >&2
	exit 1
}

# NFS remembers that a file was absent, until its folder is listed again.
refresh() { set -- "$1"/*; }

# Sets job, dir and keeper.
locate() {
	job=$1 dir=$root/${1%@*}
	read -r allocation _ 2>/dev/null <"$dir/keeper.request" || fail "the allocation does not know the job"
	keeper=$root/$allocation/keeper
}

send() { true 2>/dev/null >"$keeper/requests/$1"; }

# Explains why a request could not be made.
fail_to_send() {
	refresh "$keeper"
	[ ! -d "$keeper/requests" ] || fail "cannot write in $keeper/requests: is the disk full?"
	fail "the allocation has ended"
}

# The allocation may still be queued. Only the one who makes the keeper's folder makes that of the requests, so it
# never comes back once the keeper has removed it.
send_first() {
	send "$1" && return
	[ -d "${keeper%/*}" ] || fail "the allocation has ended"
	if mkdir "$keeper" 2>/dev/null; then mkdir -p "$keeper/requests"; fi
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		refresh "$keeper"
		send "$1" && return
		[ ! -e "$keeper/log" ] || break
		sleep 0.2
	done
	fail_to_send
}

# Makes a request, and gives a keeper that runs a few seconds to take it.
send_and_wait() {
	send "$1" || fail_to_send
	refresh "$keeper"
	[ -e "$keeper/log" ] || return 0
	turns=0
	while [ $((turns += 1)) -le 100 ]; do
		refresh "$keeper/requests"
		[ -e "$keeper/requests/$1" ] || return 0
		sleep 0.05
	done
}

check_dependencies() {
	for word; do
		case $word in success=* | any=*) ;; *) continue ;; esac
		for other in $(echo "${word#*=}" | tr , ' '); do
			read -r its _ 2>/dev/null <"$root/$other/keeper.request" || its=''
			[ "$its" = "$allocation" ] ||
				fail "a job within an allocation can wait only for jobs of that allocation, and ${other%.*} is none"
		done
	done
}

check_size() {
	[ -e "$keeper/nodes" ] || return 0
	verdict=$({
		while read -r line; do echo "node $line"; done <"$keeper/nodes"
		echo "run $folder $* hold=1"
	} | LC_ALL=C awk -f "$here/keeper-queue.awk" -v now=0)
	case $verdict in "refuse $folder "*) fail "$(echo "$verdict" | sed -n '1s/^refuse [^ ]* //p')" ;; esac
}

submit() {
	folder=$1 allocation=$2 keeper=$root/$2/keeper
	shift 2
	check_dependencies "$@"
	refresh "$keeper"
	check_size "$@"
	request=$root/$folder/keeper.request
	if [ ! -s "$request" ] && ! echo "$allocation $*" 2>/dev/null >"$request"; then
		rm -f -- "$request"
		fail "cannot write $request: is the disk full?"
	fi
	send_first "run+$folder"
}

# Tells the keeper that the terminal is still there, for as long as this script runs.
beat() {
	trap '' INT QUIT
	beats=0
	while sleep 3 && kill -0 $$ && [ -e "$dir/keeper.pulse" ]; do echo $((beats += 1)) 1<>"$dir/keeper.pulse"; done
} </dev/null >/dev/null 2>&1

await_share() {
	turns=0 said=''
	until refresh "$dir" && [ -s "$dir/keeper.granted" ]; do
		if [ $((turns += 1)) -le 20 ]; then
			sleep 0.05
			continue
		fi
		sleep 0.5
		row=$(status_in "$allocation" "$folder")
		case $row in
		*' running '*) ;;
		*' queued '* | *' held '*) [ -n "$said" ] || echo "slipway: waiting for a share of the allocation" ;;
		*) fail "slipway: the job has ended before its start" ;;
		esac
		said=1
	done
}

# The keeper gives the job its share, and the scheduler's hook takes the terminal to the first node.
interactive() {
	dir=$root/$1 ended=''
	echo 0 >"$dir/keeper.pulse" || exit
	trap 'rm -f "$dir/keeper.pulse"; [ -s "$dir/keeper.granted" ] || send "cancel+$folder"' EXIT
	trap 'exit 130' HUP INT TERM
	submit "$@"
	echo "slipway: job $folder is within ${allocation%.*}"
	beat &
	await_share
	trap : INT QUIT
	# shellcheck disable=SC2034,SC2046
	(
		slipway_keeper=$keeper slipway_files=$here slipway_job=$folder
		read -r slipway_id <"$root/$allocation/started"
		set -- $(cat "$dir/keeper.granted")
		node=$1 slipway_memory=$5
		shift
		# shellcheck source=/dev/null
		. "$keeper/settings" && . "$here/keeper-hooks.sh" && umask "$users_umask" &&
			slipway_open_terminal "$node" "${BASH:-/bin/sh}" "$here/keeper-node.sh" "$keeper" terminal "$@"
	)
	refresh "$dir"
	read -r code _ 2>/dev/null <"$dir/keeper.exit"
	case $code in [0-9]*) exit "$code" ;; *) exit 1 ;; esac
}

# status_in ALLOCATION FOLDER... The requests come before the log, since the keeper writes that before it removes them.
status_in() {
	allocation=$1 keeper=$root/$1/keeper
	shift
	refresh "$keeper"
	[ ! -e "$keeper/log" ] || [ -r "$keeper/log" ] || fail "cannot read $keeper/log"
	{
		for folder; do
			read -r request <"$root/$folder/keeper.request"
			case "$request " in *' hold=1 '*) echo "want $folder hold" ;; *) echo "want $folder" ;; esac
		done
		for request in "$keeper/requests"/*; do echo "request ${request##*/}"; done
		refresh "$keeper"
		[ ! -e "$keeper/log" ] || cat "$keeper/log"
		case ,$ended, in *",$allocation,"*) printf '\nclosed\n' ;; esac
	} | LC_ALL=C awk -f "$here/keeper-status.awk"
}

status() {
	ended=${1#ended=}
	shift
	if [ $# = 0 ]; then
		for request in "$root"/*/keeper.request; do
			request=${request%/*}
			set -- "$@" "${request##*/}"
		done
	fi
	for folder; do
		read -r allocation _ 2>/dev/null <"$root/$folder/keeper.request" && echo "$allocation $folder"
	done | awk '{ jobs[$1] = jobs[$1] " " $2 } END { for (allocation in jobs) print allocation jobs[allocation] }' |
		while read -r line; do
			# shellcheck disable=SC2086
			status_in $line </dev/null || exit
		done
}

# hold_or_release VERB OPPOSITE
hold_or_release() {
	[ "$job" = "${job%@*}" ] || fail "an allocation holds and releases an array only as a whole"
	[ "$1" = release ] || [ ! -e "$dir/keeper.share" ] || fail "the job has already started"
	rm -f -- "$keeper/requests/$2+$job"
	send_and_wait "$1+$job"
}

# Sets node to the keeper's name for one of its nodes. A rank may have told its host name with or without the domain.
find_node() {
	node=$(awk -v name="$1" '
		function short(host) { sub(/\..*/, "", host); return host }
		$1 == name { exact = $1 }
		short($1) == short(name) || name == "" && NR == 1 { similar = $1 }
		END { print exact != "" ? exact : similar }' "$keeper/nodes")
	[ -n "$node" ] || fail "the allocation has no node $1"
}

# Runs the commands on standard input on a node. Their output comes once they have ended.
visit() {
	find_node "$1"
	visit=$keeper/visits/$(uname -n).$$
	trap 'rm -f -- "$visit".*' EXIT
	trap 'exit 143' HUP INT TERM
	rm -f -- "$visit".*
	cat >"$visit.in" || exit
	send "visit+${visit##*/}+$node" || fail_to_send
	turns=0
	until refresh "$keeper/visits" && [ -e "$visit.over" ]; do
		if [ $((turns += 1)) -le 100 ]; then
			sleep 0.05
		else
			sleep 1
			refresh "$keeper"
			[ -d "$keeper/requests" ] || fail "the allocation has ended"
		fi
	done
	read -r code 2>/dev/null <"$visit.status" || fail "cannot run a command on $node: $(cat "$visit.trouble")"
	cat "$visit.out"
	cat "$visit.err" >&2
	exit "$code"
}

case $verb in
submit) submit "$@" && echo "$1" ;;
interactive) interactive "$@" ;;
renew)
	keeper=$root/$1/keeper
	send_first renew
	;;
status) status "$@" ;;
*)
	locate "$1"
	case $verb in
	cancel) send "cancel+$job" || fail_to_send ;;
	hold) hold_or_release hold release ;;
	release) hold_or_release release hold ;;
	signal) send_and_wait "signal+$job+$2+$$" ;;
	enter) visit "${2-}" ;;
	processes) { echo "set -- 'SLIPWAY_JOB=$job'" && cat "$here/ranks.sh"; } | visit "${2-}" ;;
	*) fail "there is no verb $verb" ;;
	esac
	;;
esac
