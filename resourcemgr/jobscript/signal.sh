#!/bin/sh
# Runs on one node, and sends a signal to a job's ranks there and to all that they have started.
#
#   signal.sh SIGNAL MARK RANKS_FOLDER WRAPPER PROGRAM PID...
#
# It prints "sent" once it has. A rank that has ended is passed over. So are the processes of a launch's wrapper, if
# WRAPPER and PROGRAM are not empty; wrapped.go describes them.
signal=$1 mark=$2 ranks=$3 wrapper=$4 program=$5
shift 5
export LC_ALL=C
table=$(ps -A -ww -o pid= -o ppid= -o args=) || exit

# A pid may be another process's by now. A rank has the job's mark, or else the job's script for an ancestor.
marked=''
for pid; do
	! tr '\0' '\n' <"/proc/$pid/environ" | grep -qxF "SLIPWAY_JOB=$mark" || marked="$marked $pid"
done 2>/dev/null

family=$(printf '%s\n' "$table" | script="/${mark%@*}/job.sh" wrapper=$wrapper program=$program awk -v pids="$*" -v marked="$marked " '
	{
		pid = $1
		parent[pid] = $2
		children[$2] = children[$2] " " pid
		$1 = $2 = ""
		$0 = $0 " "
		gsub(/[^!->@-~]+/, " ")
		line[pid] = $0
	}
	function is_own(pid,    steps) {
		if (index(marked, " " pid " ")) return 1
		while (pid in parent && steps++ < 100) if (index(line[pid = parent[pid]], ENVIRON["script"])) return 1
	}
	function show(list,    each, count, i) {
		count = split(list, each, " ")
		for (i = 1; i <= count; i++) { print each[i]; show(children[each[i]]) }
	}
	function ends_in_program(text,    start) {
		start = length(text) - length(ENVIRON["program"])
		return start > 1 && substr(text, start) == ENVIRON["program"] " " && index(" /", substr(text, start - 1, 1))
	}
	# The innermost process whose command line ends in that of the program, but not a fork of that.
	function innermost(pid,    each, count, i, found) {
		count = split(children[pid], each, " ")
		for (i = 1; i <= count; i++) if ((found = innermost(each[i])) && line[found] != line[pid]) return found
		return ends_in_program(line[pid]) ? pid : ""
	}
	function is_wrapper(pid) {
		return index(substr(line[pid], 1, length(line[pid]) - length(ENVIRON["program"]) - 1), ENVIRON["wrapper"] " ")
	}
	# Where the program is a script that has become another, it has no line of its own. A container runtime that
	# does not show the program in its line passes signals on.
	function show_wrapped(pid,    found) {
		if (!(found = innermost(pid))) print pid
		else if (is_wrapper(found) && children[found] != "") show(children[found])
		else show(found)
	}
	END {
		count = split(pids, rank, " ")
		for (i = 1; i <= count; i++) {
			if (!(rank[i] in parent) || !is_own(rank[i])) continue
			if (ENVIRON["program"] == "") show(rank[i])
			else show_wrapped(rank[i])
		}
	}')

# The job script looks for this file, since a job that was told to stop has not completed.
[ "$signal" != TERM ] || [ -z "$family" ] || (umask 077 && true >"$ranks/stopped")
# shellcheck disable=SC2086
[ -z "$family" ] || kill -s "$signal" $family 2>/dev/null
echo sent
