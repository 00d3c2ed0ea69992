# Reads an allocation's nodes and then a job's keeper.share, and writes the job's other files, whose paths are the
# variable prefix of the environment, a name and suffix:
#
#   hosts    a node for each rank
#   cores    a node for each core
#   binding  "HOST CPUS GPUS" for each node that the job shares; a dash stands for all, and "none" for no GPU
#
# It prints the number of ranks, and the CPUs of the first node.

function path(name) { return ENVIRON["prefix"] name ENVIRON["suffix"] }

# The CPUs that the scheduler allows are divided evenly among the cores that it has given, be they hardware threads or
# the whole of a node on which nothing is bound. If they are too few, no job is bound.
function cpusOf(slots, allowed, cores,    cpu, total, slot, count, i, at, list) {
	total = split(allowed, cpu, ",")
	if (slots == "all" || allowed == "-" || total < cores) return "-"
	count = split(slots, slot, ",")
	for (i = 1; i <= count; i++) {
		for (at = int(slot[i] * total / cores); at < int((slot[i] + 1) * total / cores); at++) list = list "," cpu[at + 1]
	}
	return substr(list, 2)
}

function gpusOf(slots, visible,    device, total, slot, count, i, list) {
	if (slots == "all") return "-"
	if (slots == "none") return slots
	total = visible == "-" ? 0 : split(visible, device, ",")
	count = split(slots, slot, ",")
	for (i = 1; i <= count; i++) list = list "," (slot[i] < total ? device[slot[i] + 1] : slot[i])
	return substr(list, 2)
}

BEGIN { firstCpus = "-" }

NR == FNR {
	coresOf[$1] = $2
	if ($3 > 0) hasGpus = 1
	next
}

{
	ranks += $2
	share[++shareCount] = $0
	for (i = 0; i < $2; i++) print $1 >path("hosts")
	for (i = 0; i < $3; i++) print $1 >path("cores")
}

END {
	for (i = 1; i <= shareCount; i++) {
		$0 = share[i]
		if ($4 == "all" && $5 == "all" && (shareCount == 1 || !hasGpus)) continue
		description = ENVIRON["keeper"] "/node." $1
		if ((getline line <description) <= 0 || split(line, node, " ") != 3) {
			print "slipway: cannot find out which CPUs and GPUs the allocation has on " $1 | "cat >&2"
			exit 1
		}
		close(description)
		cpus = cpusOf($4, node[2], coresOf[$1])
		gpus = gpusOf($5, node[3])
		if (i == 1) {
			firstCpus = cpus
			firstGpus = gpus == "-" ? node[3] : gpus
		}
		# A launcher may copy the first node's list of GPUs to all.
		if (gpus == "-" && node[3] != firstGpus) gpus = node[3]
		if (cpus != "-" || gpus != "-") print node[1], cpus, gpus >path("binding")
	}
	print ranks, firstCpus
}
