# Prints a row for each run of one user's jobs in the accounting file. The tasks of a parallel job have records of their
# own, which come before the job's, and are added to it. The environment has IDS, with commas between them.
BEGIN { for (n = split(ENVIRON["IDS"], ids, ","); n > 0; n--) wanted[ids[n]] }

$6 in wanted && $4 == user {
	id = $6; task = $36; run = id "." task
	cpu[run] += $37
	if ($17 > peak[run]) peak[run] = $17
	if ($42 != "NONE") next
	printf "%s %s %s %s %s %s %s %.3f %.0f %s\n",
		id, task, $9, id in requeued ? "true" : "false", $12 "/" $13, $14, $35, cpu[run], peak[run], $40
	if ($12 !~ /^(0|17|37|100)$/) requeued[id]
	cpu[run] = peak[run] = 0
}
