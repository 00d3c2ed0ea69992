#!/bin/sh
# Prints "NAME STATE CORES CORES_USED GPUS GPUS_USED @ LOAD MIB MIB_USED" for each node of an HTCondor pool, which
# lists only slots. A node that is down is not listed at all.
slots=$(condor_status -af Machine State Cpus 'int(TotalCpus)' 'GPUs ?: 0' 'TotalGPUs ?: 0' TotalLoadAvg Memory TotalMemory) || exit
printf '%s\n' "$slots" | awk '
	NF == 9 { cores[$1] = $4; gpus[$1] = $6; load[$1] = $7; memory[$1] = $9 }
	$2 ~ /Matched|Claimed|Preempting/ { coresUsed[$1] += $3; gpusUsed[$1] += $5; memoryUsed[$1] += $8 }
	# Such a slot takes no job: it is being drained, or kept for whoever sits at the machine.
	$2 ~ /Drained|Owner/ { closed[$1] = 1 }
	END {
		for (node in cores) {
			state = closed[node] ? "offline" : !coresUsed[node] ? "idle" : coresUsed[node] < cores[node] ? "mixed" : "busy"
			print node, state, cores[node], coresUsed[node] + 0, (gpus[node] ? gpus[node] " " gpusUsed[node] + 0 : "- -"),
				"@", load[node], memory[node], memoryUsed[node] + 0
		}
	}' | sort
