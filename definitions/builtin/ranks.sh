#!/bin/sh
# Prints "RANK HOST PID" for each MPI rank of one job on this Linux node, for jobs
# that start their own ranks.
#
#   ranks.sh NAME=VALUE...
#
# The job's processes are those whose environment has every NAME=VALUE. Launchers
# and their helpers may carry a weaker variable than ranks do, such as SLURM_PROCID
# under Hydra, so only the strongest one that is present counts. Among the
# processes of one rank, one that has MPI loaded wins, and then the outermost.
for file in $(printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lszxF -e "$1"); do
	pid=${file#/proc/}
	pid=${pid%/*}
	variables=$(tr '\n\0' ' \n' <"$file") || continue
	for wanted; do
		case "
$variables
" in *"
$wanted
"*) ;; *) continue 2 ;; esac
	done
	mpi=0
	! grep -qE '/libmpi[^/]*\.so' "/proc/$pid/maps" || mpi=1
	parent=$(sed -n 's/^PPid://p' "/proc/$pid/status") || continue
	[ -n "$parent" ] || continue
	echo "process $pid $mpi $parent"
	printf '%s\n' "$variables" | grep -E '^(MV2_COMM_WORLD_RANK|OMPI_COMM_WORLD_RANK|PMIX_RANK|PMI_RANK|PMI_ID|SLURM_PROCID|SLURM_STEP_ID|SLURMD_NODENAME)='
done 2>/dev/null | awk -v host="$(uname -n)" -v step="${SLURM_STEP_ID-none}" '
	$1 == "process" { pid = $2; pids[++count] = pid; mpi[pid] = $3; parent[pid] = $4; next }
	{ split($0, pair, "="); value[pid, pair[1]] = pair[2] }
	END {
		names = split("MV2_COMM_WORLD_RANK OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK PMI_ID SLURM_PROCID", name, " ")
		for (n = 1; n <= names && !found; n++) for (i = 1; i <= count; i++) {
			pid = pids[i]
			if (!((pid, name[n]) in value)) continue
			# A batch script has a SLURM_PROCID too, and so has this search.
			inStep = (pid, "SLURM_STEP_ID") in value
			if ((n == names && !inStep) || (inStep && value[pid, "SLURM_STEP_ID"] == step)) continue
			rank = value[pid, name[n]]
			score = 2 * mpi[pid] + !((parent[pid], name[n]) in value && value[parent[pid], name[n]] == rank) + 1
			if (score > best[rank]) { best[rank] = score; chosen[rank] = pid }
			found = 1
		}
		for (rank in chosen) print rank, ((chosen[rank], "SLURMD_NODENAME") in value ? value[chosen[rank], "SLURMD_NODENAME"] : host), chosen[rank]
	}'
