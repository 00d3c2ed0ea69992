# Picks one user's jobs out of the accounting file, and adds to a record the words that it lacks:
#
#   requeued  the job had been sent back to the queue, which renews its time of submission
#   deleted   it is one of Slipway's, and its journal shows that qdel has ended it
#
# The environment has IDS, with commas between them, and the FOLDERS of Slipway's jobs in ROOT.
BEGIN {
	for (n = split(ENVIRON["IDS"], ids, ","); n > 0; n--) wanted[ids[n]]
	folderCount = split(ENVIRON["FOLDERS"], folders, " ")
}

function suffix(task) { return task > 0 ? "." task : "" }

# A job of Slipway's writes its id into its folder as it starts.
function own(id, task,    i, file, claimant) {
	for (i = 1; !(task in looked) && i <= folderCount; i++) {
		file = ENVIRON["ROOT"] "/" folders[i] "/started" suffix(task)
		if ((getline claimant <file) > 0) claimed[claimant, task] = ENVIRON["ROOT"] "/" folders[i]
		close(file)
	}
	looked[task]
	return (id, task) in claimed
}

# With -notify, qdel sends USR2 first. Otherwise it kills the job's first process, which then records no end. That
# process outlives a program or a script that is killed alone, as for want of memory.
function deleted(id, task, killed,    file, line, warned, ended) {
	file = claimed[id, task] "/journal" suffix(task)
	while ((getline line <file) > 0) {
		if (line ~ /^@start /) warned = ended = 0
		if (line ~ /^@stop /) warned = 1
		if (line ~ /^@end 137( |$)/) ended = 1
	}
	close(file)
	return warned || (killed && !ended)
}

$6 in wanted && $4 == user && $42 == "NONE" {
	id = $6; failed = $12; status = $13; task = $36
	words = id in requeued ? ":requeued" : ""
	killed = failed == 100 && status == 137
	if (failed ~ /^(0|100)$/ && own(id, task) && deleted(id, task, killed)) words = words ":deleted"
	if (failed !~ /^(0|17|37|100)$/) requeued[id]
	else if (task == 0) delete requeued[id]
	# A job that its node lost may have run again, with that record yet to come. Only a job with a folder would show that.
	if (failed !~ /^(19|2[12])$/ || folderCount > 0) print $0 words
}
