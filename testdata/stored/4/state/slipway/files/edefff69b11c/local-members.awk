# Reads the marks in processes' environments, and then the output of ps. Prints
# "MARK PID ROLE STATE" for each process of a local job, where MARK is
# FOLDER[@TASK] and ROLE is leader, supervisor, rank or other.
#
# A process belongs to a job if its arguments or its environment say so, or else
# if its parent or the leader of its group does. So neither setsid nor env -i
# gets a child out of it.

/^\/proc\// {
	split($0, path, "/")
	if ($0 ~ /:SLIPWAY_RANK=/) isRank[path[3]] = 1
	else inherited[path[3]] = substr($0, index($0, "=") + 1)
	next
}

# Processes that were members a moment ago, whatever has become of their parents.
$1 == "known" {
	inherited[$3] = $2
	next
}

$4 !~ /^Z/ {
	order[++count] = $1
	parent[$1] = $2
	group[$1] = $3
	state[$1] = substr($4, 1, 1)
	if (match($0, /local-run\.sh slipway-job=[^ ]+/)) {
		mark[$1] = substr($0, RSTART + 25, RLENGTH - 25)
		supervises[$1] = 1
	} else if ($0 ~ /local-control\.sh (watch|cancel) /) {
		mark[$1] = "-"
	} else if ($1 in inherited) {
		mark[$1] = inherited[$1]
	}
}

function markOf(pid,   above) {
	if (!(pid in state) || pid in visited) return (pid in state && pid in mark) ? mark[pid] : ""
	visited[pid] = 1
	above = markOf(parent[pid])
	if (!(pid in mark)) {
		if (above != "" && parent[pid] in isRank) isRank[pid] = 1
		mark[pid] = above != "" ? above : markOf(group[pid])
	}
	return mark[pid]
}

# Marks a process's ancestors from the top, since mawk has no room to recurse through a few hundred of them.
function markAncestors(pid,   line, depth) {
	for (depth = 0; pid in state && !(pid in visited) && depth < count; pid = parent[pid]) line[++depth] = pid
	while (depth > 0) markOf(line[depth--])
}

END {
	for (i = 1; i <= count; i++) {
		pid = order[i]
		markAncestors(pid)
		own = markOf(pid)
		if (own == "" || own == "-") continue
		role = pid in isRank ? "rank" : "other"
		if (pid in supervises) role = (markOf(parent[pid]) == own || (parent[pid] == 1 && group[pid] != pid)) ? "supervisor" : "leader"
		print own, pid, role, state[pid]
	}
}
