#!/bin/sh
# Works around MVAPICH2's mpirun_rsh, and ends the ranks that it leaves behind. It follows mpi.sh.
#
# shellcheck disable=SC2154,SC2034,SC2013

slipway_plain='A-Za-z0-9_./:,=+@%-'

# mpirun_rsh writes its folder, LD_LIBRARY_PATH and the MV2_ variables unquoted into the command for a
# remote shell. What is not plain goes round that, under another name, in the environment that -export-all sends.
slipway_hide_from_shell() {
	export SLIPWAY_HIDDEN=''
	for slipway_name in $(awk -v odd="[^$slipway_plain]" \
		'BEGIN { for (name in ENVIRON) if (name ~ /^(LD_LIBRARY_PATH|MV2_[A-Za-z0-9_]*)$/ && ENVIRON[name] ~ odd) print name }'); do
		eval "export SLIPWAY_HIDDEN_$slipway_name=\"\$$slipway_name\""
		SLIPWAY_HIDDEN="$SLIPWAY_HIDDEN $slipway_name"
		unset "$slipway_name"
	done
	# The launcher may need some of those libraries itself.
	if [ -n "${SLIPWAY_HIDDEN_LD_LIBRARY_PATH-}" ]; then
		LD_LIBRARY_PATH=$(awk -v odd="[^$slipway_plain]" 'BEGIN {
			count = split(ENVIRON["SLIPWAY_HIDDEN_LD_LIBRARY_PATH"], folders, ":")
			for (i = 1; i <= count; i++) if (folders[i] !~ odd) printf "%s%s", (kept++ ? ":" : ""), folders[i]
		}')
		export LD_LIBRARY_PATH
	fi
	export SLIPWAY_HIDDEN_PWD="$PWD"
	# shellcheck disable=SC2254
	case $PWD in *[!$slipway_plain]*) slipway_cd "$slipway_dir" ;; esac
}

# The path of ssh is compiled into mpirun_rsh. So within an allocation the Hydra beside it starts the ranks, which can go
# through the agents. That is unless the launch has options, or a remote shell, that only mpirun_rsh would take.
slipway_prefer_hydra() {
	[ -n "${SLIPWAY_MPI_SETUP-}" ] && [ "$2 $3 $5" = '-export-all -np -hostfile' ] && slipway_pick "$1" || return 0
	slipway_pick "${slipway_found%/*}/mpiexec.hydra" || return 0
	# shellcheck source=/dev/null
	. "$SLIPWAY_MPI_SETUP"
	slipway_start_ranks "$slipway_found" -n "$4" -f "$6"
}

# Up to 2.3.5 the option for rsh is -rsh. Later versions refuse that, and take -launcher rsh.
slipway_launcher_start() {
	slipway_find_mpi
	[ "$slipway_mpi" != openmpi ] || slipway_refuse_mpi "$1" "choose the launcher mpiexec, or build the program again"
	slipway_bar openmpi
	[ $# != 6 ] || slipway_prefer_hydra "$@"
	slipway_launcher=$1
	shift
	if [ "$1 $2" = '-launcher rsh' ] && ! "$slipway_launcher" -help 2>&1 </dev/null | grep -q -e -launcher; then
		shift 2
		set -- -rsh "$@"
	fi
	# It may be in a relative folder of PATH.
	! slipway_pick "$slipway_launcher" || case $slipway_found in /*) ;; *) slipway_launcher=$PWD/$slipway_found ;; esac
	(umask 077 && true >"$slipway_ranks/watchers" && echo running >"$slipway_ranks/launcher")
	slipway_hide_from_shell
	slipway_start_ranks "$slipway_launcher" "$@"
}

slipway_restore_hidden() {
	for slipway_name in ${SLIPWAY_HIDDEN-}; do
		eval "export $slipway_name=\"\$SLIPWAY_HIDDEN_$slipway_name\""
		unset "SLIPWAY_HIDDEN_$slipway_name"
	done
	[ -z "${SLIPWAY_HIDDEN_PWD-}" ] || slipway_cd "$SLIPWAY_HIDDEN_PWD"
	unset SLIPWAY_HIDDEN SLIPWAY_HIDDEN_PWD
}

slipway_launcher_rank() {
	slipway_restore_hidden
	slipway_apply_bars
	# Hydra ends its ranks itself.
	[ -e "$slipway_ranks/launcher" ] || return 0
	slipway_name_node
	# The ranks of a node are children of one mpispawn. The first of them starts its watcher.
	if [ "${MV2_COMM_WORLD_LOCAL_RANK:-0}" = 0 ]; then
		slipway_identify_rank
		# If the scheduler kills the job script, Slipway itself waits for the remote watchers.
		slipway_watcher=remote
		[ "$slipway_host" != "${SLIPWAY_FIRST_HOST-$slipway_host}" ] || slipway_watcher=local
		slipway_mark_watcher "$slipway_watcher"
		slipway_link=$(slipway_find_link)
		slipway_watch &
	fi
	export SLIPWAY_WATCHED="$slipway_mark.$PPID"
}

# slipway_mark_watcher local|remote|ended writes to the slot of the watcher's rank, which is one page as in the table.
slipway_mark_watcher() {
	read -r slipway_slot_size <"$slipway_ranks/slot-size" || return
	printf '@%s %-6s\n' "$slipway_rank" "$1" |
		command -p dd of="$slipway_ranks/watchers" bs="$slipway_slot_size" seek="$slipway_rank" conv=notrunc
} 2>/dev/null

slipway_has_watchers() {
	LC_ALL=C command -p tr -d '\000' <"$slipway_ranks/watchers" | command -p grep -q -e local -e remote
}

# On a node other than the job's first, prints the pid of the sshd or rshd that leads here.
slipway_find_link() {
	[ "$slipway_host" != "${SLIPWAY_FIRST_HOST-$slipway_host}" ] || return 0
	ps -A -o pid= -o ppid= -o comm= | awk -v pid="$PPID" '
		{ parent[$1] = $2; name[$1] = $3 }
		END { for (; pid > 1; pid = parent[pid]) if (name[pid] ~ /^(sshd|in[.]rshd|rshd)/) { print pid; exit } }'
}

# Prints the pids of this node's ranks, and of all that they have started.
slipway_watched() {
	{
		printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lsxzF "SLIPWAY_WATCHED=$slipway_mark.$PPID" | cut -d / -f 3
		ps -A -o pid= -o ppid=
	} | awk '
		function show(list,   pids, count, i) {
			count = split(list, pids, " ")
			for (i = 1; i <= count; i++) if (!shown[pids[i]]++) { print pids[i]; show(children[pids[i]]) }
		}
		NF == 1 { marked = marked " " $1 }
		NF == 2 { children[$2] = children[$2] " " $1 }
		END { show(marked) }'
}

slipway_alive() {
	read -r slipway_line <"/proc/$1/stat" || return
	case $slipway_line in *') Z '*) return 1 ;; esac
}

# The file is opened anew each time, which makes NFS look for changes. One that cannot be read says nothing.
slipway_launcher_over() {
	read -r slipway_line <"$slipway_ranks/launcher" && [ "$slipway_line" = over ]
}

# The scheduler does not know of ranks that came by ssh, and it may kill mpirun_rsh before that has
# ended them. So the watcher does it, once mpispawn, the link or the launcher is gone. It is as patient
# as mpispawn: two seconds from TERM to KILL. Where it got TERM itself, so have the ranks.
slipway_watch() {
	exec </dev/null >/dev/null 2>&1
	slipway_told=''
	trap '' HUP USR1 USR2 ALRM XCPU
	trap 'slipway_told=1; echo over 1<>"$slipway_ranks/launcher"' TERM
	while [ -z "$slipway_told" ] && slipway_alive "$PPID" && slipway_alive "${slipway_link:-$PPID}" && ! slipway_launcher_over; do
		sleep 0.5
	done
	trap '' TERM
	slipway_pids=$(slipway_watched)
	# shellcheck disable=SC2086
	[ -n "$slipway_told" ] || kill -s TERM $slipway_pids
	slipway_pauses=0
	while slipway_pids=$(slipway_watched) && [ -n "$slipway_pids" ] && [ $((slipway_pauses += 1)) -le 30 ]; do
		# shellcheck disable=SC2086
		[ "$slipway_pauses" -le 10 ] || kill -s KILL $slipway_pids
		sleep 0.2
	done
	# An mpispawn whose launcher was killed has nobody to wait for.
	[ -z "$slipway_link" ] || [ "$(ps -o comm= -p "$PPID")" != mpispawn ] || kill -s KILL "$PPID"
	slipway_mark_watcher ended
}

# The job ends once all watchers have. One on a node that has failed is given up after ten seconds.
slipway_launcher_ended() {
	[ -e "$slipway_ranks/launcher" ] || return 0
	echo over 1<>"$slipway_ranks/launcher"
	slipway_pauses=0
	while slipway_has_watchers && [ $((slipway_pauses += 1)) -le 100 ]; do
		command -p sleep 0.1
	done
}
