#!/bin/sh
# Prints a row for each run of some jobs that has ended, oldest first, with the largest MaxRSS of its steps in bytes.
# sacct's row for the job itself has the CPU time of all steps, but no memory.
#
#   slurm-usage.sh ID,...
rows=$(sacct --noheader --parsable2 --noconvert --duplicates --jobs="$1" \
	${SLURM_CLUSTERS:+"--clusters=$SLURM_CLUSTERS"} \
	--format=JobID,State,MaxRSS,Submit,User,ElapsedRaw,TimelimitRaw,TotalCPU,AllocTRES,ReqTRES,SubmitLine) || return
printf '%s\n' "$rows" | awk -F '|' '
	# A command line may hold line breaks.
	NF < 11 || $1 !~ /^[0-9]/ { next }
	$1 !~ /\./ {
		runs++
		row[runs] = $4 "|" $1 "|" $2 "|" (requeued[$1] ? "true" : "false") "|" $5 "|" $6 "|" $7 "|" $8 "|" $9 "," $10
		line[runs] = $NF
		requeued[$1] = $2 ~ /^(REQUEUED|NODE_FAIL|PREEMPTED)/
	}
	# The database may hear of the end of a job before that of its steps.
	$2 ~ /^(PENDING|RUNNING|SUSPENDED|COMPLETING|REQUEUED|RESIZING)/ { unfinished[runs] }
	$3 != "" {
		bytes = $3 * 1024 ^ index("KMGTP", substr($3, length($3)))
		if (bytes > peak[runs]) peak[runs] = bytes
	}
	END { for (i = 1; i <= runs; i++) if (!(i in unfinished)) printf "%s|%.0f|%s\n", row[i], peak[i], line[i] }' |
	sort -s -n -t '|' -k 1,1
