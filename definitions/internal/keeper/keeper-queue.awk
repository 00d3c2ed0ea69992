# The keeper's decisions, as a function of its state, of new events and of the variables now and killWait.
#
# It reads the state and then the events. It prints actions, the line "--", and the new state.
#
#   state    node NAME CORES GPUS MEMORY               MEMORY is in MB, and 0 if it is not known
#            job FOLDER KEY=VALUE...                   in the order of arrival
#            running JOB DEADLINE VERDICT BLOWS SHARE...
#            skipped JOB                               a task that was cancelled while it waited
#            ended FOLDER SUCCEEDED
#            closing
#   events   run FOLDER KEY=VALUE...                   the keys are in within.toml
#            cancel|hold|release JOB, signal JOB SIGNAL, done JOB STATUS, end
#   actions  start JOB NODES THREADS GPUS MEMORY WHOLE SHARE..., send JOB NODES VERB [SIGNAL], abandon JOB
#            log ROW, say WORDS, refuse FOLDER WORDS, wake TIME
#
# JOB is FOLDER or FOLDER@TASK. SHARE is NODE:RANKS:CORES:SLOTS:GPUS. Its last two are lists of numbers that count the
# allocation's cores and GPUs on that node from 0, or "all", or "none".

BEGIN {
	keyCount = split("ranks nodes ranksPerNode threads gpus memory walltime exclusive whole " \
		"tasks limit success any hold array waits shown failed", keys, " ")
	# How long a step may outlast KILL.
	abandonAfter = 30
}

$1 == "node" {
	nodeName[++nodeCount] = $2
	nodeIndex[$2] = nodeCount
	capacity["cores", nodeCount] = $3
	capacity["gpus", nodeCount] = $4
	capacity["memory", nodeCount] = $5
}
$1 == "job" { readJob() }
$1 == "running" {
	addRunning($2, $3, $4, $5)
	for (i = 6; i <= NF; i++) shares[$2] = shares[$2] " " $i
}
$1 == "skipped" { skipped[$2] }
$1 == "ended" { ended[$2] = $3 + 0 }
$1 == "closing" || $1 == "end" { closing = 1 }
$1 == "run" && !($2 in isJob) && !($2 in ended) {
	readJob()
	job[$2, "array"] = job[$2, "tasks"] != ""
	job[$2, "waits"] = 1
	isNew[$2]
}
# These wait until all new jobs are known.
$1 ~ /^(cancel|hold|release|signal|done)$/ { event[++eventCount] = $0 }

END {
	for (e = 1; e <= eventCount; e++) {
		split(event[e], word, " ")
		if (word[1] == "done") finish(word[2], word[3])
		else if (word[1] == "cancel") cancel(word[2])
		else if (word[1] == "signal") signal(word[2], word[3])
		else if (word[2] in isJob) job[word[2], "hold"] = word[1] == "hold"
	}
	for (r = 1; r <= runningCount; r++) if (runningOrder[r] in isRunning) enforce(runningOrder[r])
	countFree()
	for (j = 1; j <= jobCount; j++) schedule(jobOrder[j])
	printState()
}

function readJob(    i, equals) {
	jobOrder[++jobCount] = $2
	isJob[$2]
	for (i = 3; i <= NF; i++) {
		equals = index($i, "=")
		job[$2, substr($i, 1, equals - 1)] = substr($i, equals + 1)
	}
}

function number(folder, key) { return job[folder, key] + 0 }
function threadsOf(folder) { return number(folder, "threads") ? number(folder, "threads") : 1 }
function folderOf(unit) { return index(unit, "@") ? substr(unit, 1, index(unit, "@") - 1) : unit }
function min(a, b) { return a < b ? a : b }

function addRunning(unit, time, verdictSoFar, blowsSoFar) {
	runningOrder[++runningCount] = unit
	isRunning[unit]
	active[folderOf(unit)]++
	deadline[unit] = time + 0
	verdict[unit] = verdictSoFar
	blows[unit] = blowsSoFar + 0
}

function nodesOf(unit,    count, each, i, list) {
	count = split(shares[unit], each, " ")
	for (i = 1; i <= count; i++) list = list "," substr(each[i], 1, index(each[i], ":") - 1)
	return substr(list, 2)
}

# The job's id, as users know it.
function idOf(unit,    id) {
	id = folderOf(unit)
	sub(/\.[^.]*$/, "", id)
	return id (index(unit, "@") ? "[" substr(unit, index(unit, "@") + 1) "]" : "")
}

function record(unit, state, reason, exitCode, nodes) {
	print "log", folderOf(unit), (index(unit, "@") ? substr(unit, index(unit, "@") + 1) : "-"), state, reason, exitCode, nodes
}

# Records the state of what waits of a job, if that is news.
function show(folder, state, reason) {
	if (job[folder, "shown"] != state "/" reason) record(folder, state, reason, "-", "-")
	job[folder, "shown"] = state "/" reason
}

# ---------- Events ----------------------------------------------------------------------------------------------------

# A script that has exited with 0 was not stopped by the keeper, which tells the script first. A scheduler that ends the
# allocation may get to the program first, so then only the job's own journal can show that it has ended by itself.
function finish(unit, status,    state, reason, exitCode) {
	if (!(unit in isRunning)) return
	state = "failed"
	reason = closing && verdict[unit] == "-" ? "allocationEnded" : verdict[unit]
	exitCode = status ~ /^[0-9]+$/ && reason == "-" ? status : "-"
	if (status == "0" && reason != "allocationEnded") {
		state = "completed"
		reason = "-"
		exitCode = 0
	} else if (reason == "cancelled") {
		state = "cancelled"
		reason = "-"
	} else if (status ~ /^(launchFailed|diskFull|neverStarted)$/ && closing) {
		reason = "neverStarted"
	} else if (reason == "-" && exitCode == "-") {
		reason = status
	}
	record(unit, state, reason, exitCode, nodesOf(unit))
	print "say", idOf(unit), state (reason == "-" ? "" : " (" reason ")")
	if (state != "completed") job[folderOf(unit), "failed"] = 1
	delete isRunning[unit]
	active[folderOf(unit)]--
}

# Ends what waits of a job.
function drop(folder, state, reason) {
	job[folder, "waits"] = 0
	job[folder, "failed"] = 1
	show(folder, state, reason)
	print "say", idOf(folder), state (reason == "-" ? "" : " (" reason ")")
}

function isPartOf(unit, target) { return unit in isRunning && (unit == target || folderOf(unit) == target) }

function cancel(target,    folder, r) {
	folder = folderOf(target)
	if (!(folder in isJob)) {
		if (target != folder || folder in ended) return
		record(folder, "cancelled", "-", "-", "-")
		ended[folder] = 0
		return
	}
	for (r = 1; r <= runningCount; r++) if (isPartOf(runningOrder[r], target)) stop(runningOrder[r], "cancelled")
	if (!number(folder, "waits")) return
	if (target == folder) {
		drop(folder, "cancelled", "-")
	} else if (taskWaits(folder, substr(target, length(folder) + 2) + 0)) {
		skipped[target]
		job[folder, "failed"] = 1
		record(target, "cancelled", "-", "-", "-")
	}
}

function signal(target, name,    r, unit) {
	for (r = 1; r <= runningCount; r++) {
		unit = runningOrder[r]
		if (!isPartOf(unit, target)) continue
		print "send", unit, nodesOf(unit), "signal", name
		if (name == "STOP" || name == "CONT") record(unit, name == "STOP" ? "suspended" : "running", "-", "-", nodesOf(unit))
	}
}

# The first reason to stop a job stands.
function stop(unit, reason) {
	if (verdict[unit] != "-") return
	verdict[unit] = reason
	deadline[unit] = now + killWait + (killWait > 0)
	print "send", unit, nodesOf(unit), "stop"
}

function enforce(unit) {
	if (closing) stop(unit, "allocationEnded")
	if (!deadline[unit] || now < deadline[unit]) return
	if (verdict[unit] == "-") {
		stop(unit, "timeout")
		return
	}
	if (blows[unit]++) print "abandon", unit
	else print "send", unit, nodesOf(unit), "kill"
	deadline[unit] = now + abandonAfter
}

# ---------- The tasks of an array, which wait as spans such as 1-9:2,12 -----------------------------------------------

function readSpan(text, span,    count, part) {
	count = split(text, part, /[-:]/)
	span["first"] = part[1] + 0
	span["last"] = part[count > 1 ? 2 : 1] + 0
	span["step"] = count > 2 ? part[3] + 0 : 1
}

function taskWaits(folder, task,    count, each, i, span) {
	count = split(job[folder, "tasks"], each, ",")
	for (i = 1; i <= count; i++) {
		readSpan(each[i], span)
		if (task >= span["first"] && task <= span["last"] && (task - span["first"]) % span["step"] == 0) return 1
	}
	return 0
}

# Returns the part of a job that is to start next, or "".
function peek(folder,    unit) {
	while (number(folder, "waits")) {
		if (!number(folder, "array")) return folder
		match(job[folder, "tasks"], /^[0-9]+/)
		unit = folder "@" substr(job[folder, "tasks"], 1, RLENGTH)
		if (!(unit in skipped)) return unit
		delete skipped[unit]
		pop(folder)
	}
	return ""
}

function pop(folder,    tasks, comma, span) {
	tasks = job[folder, "tasks"] ","
	comma = index(tasks, ",")
	readSpan(substr(tasks, 1, comma - 1), span)
	tasks = substr(tasks, comma + 1)
	if (span["first"] + span["step"] <= span["last"]) {
		tasks = sprintf("%d-%d:%d,%s", span["first"] + span["step"], span["last"], span["step"], tasks)
	}
	job[folder, "tasks"] = substr(tasks, 1, length(tasks) - 1)
	job[folder, "waits"] = tasks != ""
}

# ---------- Placing jobs ----------------------------------------------------------------------------------------------

# There are three tables of cores, GPUs and memory: capacity has all, free what no job holds, and open what is free and
# not kept for a job that waits.
function countFree(    key, r, unit, count, each, i, part, node) {
	for (key in capacity) free[key] = capacity[key]
	for (r = 1; r <= runningCount; r++) {
		unit = runningOrder[r]
		if (!(unit in isRunning)) continue
		count = split(shares[unit], each, " ")
		for (i = 1; i <= count; i++) {
			split(each[i], part, ":")
			node = nodeIndex[part[1]]
			markTaken("cores", node, part[4])
			markTaken("gpus", node, part[5])
			free["memory", node] -= number(folderOf(unit), "memory")
		}
		if (number(folderOf(unit), "whole")) for (node = 1; node <= nodeCount; node++) free["cores", node] = 0
	}
	for (key in free) open[key] = free[key]
}

function markTaken(kind, node, list,    count, each, i) {
	if (list == "all") free[kind, node] = 0
	if (list == "all" || list == "none") return
	count = split(list, each, ",")
	for (i = 1; i <= count; i++) taken[kind, node, each[i]]
	free[kind, node] -= count
}

# How many of a job's ranks a node has room for.
function room(folder, node, table,    ranks) {
	if (number(folder, "gpus") && table["gpus", node] < number(folder, "gpus")) return 0
	if (capacity["memory", node] && number(folder, "memory") && table["memory", node] < number(folder, "memory")) return 0
	if (number(folder, "exclusive") && table["cores", node] < capacity["cores", node]) return 0
	ranks = int(table["cores", node] / threadsOf(folder))
	# A scheduler that cannot honour a number of nodes may have given fewer.
	if (number(folder, "whole") && number(folder, "nodes") > nodeCount) return ranks
	return number(folder, "ranksPerNode") ? min(ranks, number(folder, "ranksPerNode")) : ranks
}

# Fills placed with the ranks of each node, and returns whether the job fits into what the table has.
function place(folder, table,    ranks, wanted, node, most, size, count, total) {
	split("", placed)
	ranks = number(folder, "ranks")
	wanted = number(folder, "nodes")
	for (node = 1; node <= nodeCount; node++) {
		if (number(folder, "whole") && table["cores", node] < capacity["cores", node]) return 0
		fits[node] = room(folder, node, table)
		if (fits[node] > most) most = fits[node]
	}
	if (number(folder, "whole")) wanted = min(wanted ? wanted : ranks, nodeCount)

	# The fullest nodes that take an even part are best, since the emptier ones stay free for larger jobs.
	for (size = wanted ? int((ranks + wanted - 1) / wanted) : ranks; size <= most; size++) {
		for (node = 1; node <= nodeCount && count < (wanted ? wanted : 1); node++) if (fits[node] == size) {
			placed[node] = 0
			count++
			total += size
		}
	}
	for (size = most; size > 0; size--) {
		for (node = 1; node <= nodeCount && (wanted ? count < wanted : total < ranks); node++) {
			if (fits[node] != size || node in placed) continue
			placed[node] = 0
			count++
			total += size
		}
	}
	if (total < ranks || count < wanted) return 0
	while (ranks > 0) for (node = 1; node <= nodeCount && ranks > 0; node++) if (node in placed && placed[node] < fits[node]) {
		placed[node]++
		ranks--
	}
	return 1
}

# What a placed job takes of a node. With all its cores go all its GPUs, unless the job names a number.
function need(folder, kind, node,    cores) {
	if (!(node in placed)) return number(folder, "whole") ? capacity[kind, node] : 0
	if (kind == "memory") return number(folder, "memory")
	if (number(folder, "whole") || number(folder, "exclusive")) return capacity[kind, node]
	cores = placed[node] * threadsOf(folder)
	if (kind == "cores") return cores
	return number(folder, "gpus") || cores < capacity["cores", node] ? number(folder, "gpus") : capacity["gpus", node]
}

function subtract(folder, table,    node) {
	for (node = 1; node <= nodeCount; node++) {
		table["cores", node] -= need(folder, "cores", node)
		table["gpus", node] -= need(folder, "gpus", node)
		table["memory", node] -= need(folder, "memory", node)
	}
}

function takeSlots(kind, node, count,    slot, list) {
	if (count == capacity[kind, node]) return "all"
	if (!count) return "none"
	for (slot = 0; count > 0; slot++) if (!((kind, node, slot) in taken)) {
		taken[kind, node, slot]
		list = list "," slot
		count--
	}
	return substr(list, 2)
}

function start(folder, unit,    node, cores) {
	shares[unit] = ""
	for (node = 1; node <= nodeCount; node++) if (node in placed) {
		cores = need(folder, "cores", node)
		shares[unit] = shares[unit] " " nodeName[node] ":" placed[node] ":" cores ":" \
			takeSlots("cores", node, cores) ":" takeSlots("gpus", node, need(folder, "gpus", node))
	}
	subtract(folder, free)
	subtract(folder, open)
	# The clock counts whole seconds, and no job is to get less than it has asked for.
	addRunning(unit, number(folder, "walltime") ? now + number(folder, "walltime") + 1 : 0, "-", 0)
	print "start", unit, nodesOf(unit), threadsOf(folder), number(folder, "gpus"), number(folder, "memory"), \
		number(folder, "whole") shares[unit]
	record(unit, "running", "-", "-", nodesOf(unit))
	print "say", idOf(unit), "starts on", nodesOf(unit)
	pop(folder)
}

function counted(count, noun) { return count " " noun (count == 1 ? "" : "s") }

function refuse(folder,    wants, node, cores, most) {
	wants = counted(number(folder, "ranks"), "rank")
	if (threadsOf(folder) > 1) wants = wants " of " threadsOf(folder) " threads"
	if (number(folder, "nodes")) wants = wants " on " counted(number(folder, "nodes"), "node")
	if (number(folder, "gpus")) wants = wants ", with " counted(number(folder, "gpus"), "GPU") " on each node"
	if (number(folder, "memory")) wants = wants ", with " number(folder, "memory") " MB on each node"
	for (node = 1; node <= nodeCount; node++) {
		cores += capacity["cores", node]
		if (capacity["cores", node] > most["cores"]) most["cores"] = capacity["cores", node]
		if (capacity["gpus", node] > most["gpus"]) most["gpus"] = capacity["gpus", node]
		if (capacity["memory", node] > most["memory"]) most["memory"] = capacity["memory", node]
	}
	print "refuse", folder, "the job can never fit: it asks for " wants ", and the allocation has " counted(cores, "core"), \
		"on", counted(nodeCount, "node") "; a node has at most", counted(most["cores"], "core"), "and", \
		counted(most["gpus"] + 0, "GPU") (most["memory"] ? ", with " most["memory"] " MB" : "")
	drop(folder, "failed", "tooLarge")
}

# Returns "met", "open" or "broken".
function dependencies(folder,    count, each, i, answer) {
	answer = "met"
	count = split(job[folder, "success"] "," job[folder, "any"], each, ",")
	for (i = 1; i <= count; i++) {
		if (each[i] == "") continue
		if (!(each[i] in ended)) answer = "open"
		else if (!ended[each[i]] && index("," job[folder, "success"] ",", "," each[i] ",")) return "broken"
	}
	if (answer == "open") someDepend = 1
	return answer
}

# Starts what can start of a job, and returns why the rest waits.
function startWhatFits(folder,    unit, reason) {
	while ((unit = peek(folder)) != "") {
		if (number(folder, "limit") && active[folder] >= number(folder, "limit")) return "arrayLimit"
		if (place(folder, open)) {
			start(folder, unit)
			continue
		}
		# Younger jobs get only what this one will not need, so it cannot starve.
		reason = place(folder, free) ? "priority" : "resources"
		place(folder, capacity)
		subtract(folder, open)
		return reason
	}
	return ""
}

function schedule(folder,    reason) {
	if (number(folder, "waits")) {
		if (closing) drop(folder, "failed", "neverStarted")
		else if (folder in isNew && !place(folder, capacity)) refuse(folder)
		else if (dependencies(folder) == "broken") drop(folder, "failed", "dependency")
		else if (number(folder, "hold")) show(folder, "held", "-")
		else if (dependencies(folder) == "open") show(folder, "queued", "dependency")
		else if ((reason = startWhatFits(folder)) != "") show(folder, "queued", reason)
	}
	if (number(folder, "waits")) return
	if (number(folder, "array") && job[folder, "shown"] !~ /^(cancelled|failed)/) {
		show(folder, active[folder] ? "running" : number(folder, "failed") ? "failed" : "completed", "-")
	}
	if (active[folder]) return
	ended[folder] = !number(folder, "failed")
	delete isJob[folder]
	# A job that waits for this one may have had its turn already.
	if (someDepend) wake = now
}

function printState(    r, unit, node, j, k, line, folder) {
	for (unit in isRunning) if (deadline[unit] && (wake == "" || deadline[unit] < wake)) wake = deadline[unit]
	if (wake != "") printf "wake %d\n", wake
	print "--"
	for (node = 1; node <= nodeCount; node++) {
		print "node", nodeName[node], capacity["cores", node], capacity["gpus", node], capacity["memory", node]
	}
	for (j = 1; j <= jobCount; j++) if ((folder = jobOrder[j]) in isJob) {
		line = "job " folder
		for (k = 1; k <= keyCount; k++) if (job[folder, keys[k]] != "") line = line " " keys[k] "=" job[folder, keys[k]]
		print line
	}
	for (r = 1; r <= runningCount; r++) if ((unit = runningOrder[r]) in isRunning) {
		printf "running %s %d %s %d%s\n", unit, deadline[unit], verdict[unit], blows[unit], shares[unit]
	}
	for (unit in skipped) if (folderOf(unit) in isJob) print "skipped", unit
	for (folder in ended) print "ended", folder, ended[folder]
	if (closing) print "closing"
}
