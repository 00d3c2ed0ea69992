#!/bin/sh
# Prints sacct's rows for every job that has had one of the ids, oldest first. The row after
# one that ended in a requeue is of the same job, though it has a later time of submission.
#
#   slurm-history.sh ID,...
rows=$(sacct --noheader --parsable2 --delimiter="$(printf '\t')" --allocations --duplicates --jobs="$1" \
	${SLURM_CLUSTERS:+"--clusters=$SLURM_CLUSTERS"} \
	--format=JobID,Submit,State,ExitCode,NodeList,User,JobName,SubmitLine) || return
# A command line may hold line breaks.
printf '%s\n' "$rows" | awk -F '\t' 'NF >= 8 && NR > 1 { print "" } { printf "%s", $0 } END { print "" }' |
	awk -F '\t' 'NF >= 8' | sort -s -n -k 2,2 | awk -F '\t' '{
	print $1 "|" $3 "|" $4 "|" $5 "|" $7 "\t" $6 "\t" $2 "\t" (requeued[$1] ? "true" : "false") "\t" $NF
	requeued[$1] = $3 ~ /^(REQUEUED|NODE_FAIL|PREEMPTED)/
}'
