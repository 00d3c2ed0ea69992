# Prints "PID ROLE" for each process on this node that has the variable mark, such as SLIPWAY_JOB=FOLDER, or that
# descends from one that has, or is in its process group. So neither setsid nor env -i gets a child out of its job.
#
# It reads what grep has found in the processes' environments, and then the output of ps. ROLE is one of:
#
#   step        keeper-node.sh, which has started the job's script and whose arguments hold the variable step
#   terminal    the same for an interactive job
#   supervisor  that script
#   rank        the user's program, and what that has started
#   other       such as an MPI launcher

/^\/proc\// {
	split($0, path, "/")
	variable = substr($0, index($0, ":") + 1)
	if (variable ~ /^SLIPWAY_RANK=/) isRank[path[3]] = 1
	else if (variable == mark) isMember[path[3]] = 1
	else if (index(variable, substr(mark, 1, index(mark, "="))) == 1) isOthers[path[3]] = 1
	next
}

$4 !~ /^Z/ {
	order[++count] = $1
	parent[$1] = $2
	group[$1] = $3
	if ($0 ~ /keeper-node\.sh / && index($0, " job " step " ")) isStep[$1] = "step"
	if ($0 ~ /keeper-node\.sh / && index($0, " terminal " step " ")) isStep[$1] = "terminal"
	if ($0 ~ /\/job\.sh$/) isScript[$1] = 1
}

END {
	# The scheduler's own command for a step has those arguments too, and so has a subshell of the step.
	for (i = 1; i <= count; i++) if (order[i] in isScript && parent[order[i]] in isStep) {
		role[parent[order[i]]] = isStep[parent[order[i]]]
		role[order[i]] = "supervisor"
		isMember[order[i]] = 1
	}
	# The variable script is the pid of the job's script, which may have ended and left its process group.
	if (script != "") isMember[script] = 1
	do {
		grown = 0
		for (i = 1; i <= count; i++) {
			pid = order[i]
			if (pid in isOthers || !(parent[pid] in isMember || group[pid] in isMember)) continue
			if (!(pid in isMember) || (parent[pid] in isRank && !(pid in isRank))) grown = 1
			isMember[pid] = 1
			if (parent[pid] in isRank) isRank[pid] = 1
		}
	} while (grown)
	for (i = 1; i <= count; i++) {
		pid = order[i]
		if (pid in role) print pid, role[pid]
		else if (pid in isMember) print pid, pid in isRank ? "rank" : "other"
	}
}
