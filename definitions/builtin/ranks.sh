#!/bin/sh
# Prints "RANK HOST PID OUTSIDE RUN PROGRAM" for what one job runs on this Linux node,
# for jobs that start their own ranks. A dash is a value that is not known.
#
#   ranks.sh NAME=VALUE...
#
# The job's processes are those whose environment has every NAME=VALUE. Launchers
# and their helpers may carry a weaker variable than ranks do, such as SLURM_PROCID
# under Hydra, so only the strongest one that is present counts. Among the processes
# of one rank, one that has MPI loaded wins, then a program, and then the outermost.
# Where there are no ranks, the job's programs are printed without one.
#
# Ranks that Open MPI starts through ssh have none of the scheduler's variables. They
# are printed as OUTSIDE, and are the job's if a rank that is has the same RUN.
nl='
'
for file in $(printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lszE -e "^(${1%%=*}|PMIX_NAMESPACE)="); do
	pid=${file#/proc/}
	pid=${pid%/*}
	variables=$nl$(tr '\n\0' ' \n' <"$file")$nl || continue
	outside=-
	case $variables in
	*"${nl}SLIPWAY_ATTACH="*) continue ;;
	*"$nl${1%%=*}="*)
		for wanted; do
			case $variables in *"$nl$wanted$nl"*) ;; *) continue 2 ;; esac
		done
		;;
	*) outside=true ;;
	esac
	program=$(readlink "/proc/$pid/exe" | tr '\n' ' ')
	program=${program% }
	program=${program% (deleted)}
	program=${program##*/}
	case $program in
	'') continue ;;
	sh | ash | bash | dash | ksh* | mksh | zsh* | csh | bsd-csh | tcsh | fish | busybox) worth=0 ;;
	mpirun* | mpiexec* | mpispawn | orted | orterun | prte | prted | prterun | hydra_* | pmi_proxy | ssh | rsh) worth=0 ;;
	srun | slurmstepd | slurm_script | res | nios | sbatchd | blaunch | lsrun | pam | TaskStarter | pbs_* | pbsdsh | qrsh* | qsh | sge_*) worth=0 ;;
	cat | tee | tail | grep | sed | awk | [gm]awk | sleep | time | timeout | xargs | gdb | gdbserver | slipway*) worth=0 ;;
	*) worth=1 && grep -qE '/libmpi[^/]*\.so' "/proc/$pid/maps" && worth=2 ;;
	esac
	parent=$(sed -n 's/^PPid://p' "/proc/$pid/status")
	[ -n "$parent" ] || continue
	printf 'process %s %s %s %s /%s\n' "$pid" "$worth" "$parent" "$outside" "$program"
	printf '%s' "$variables" | grep -E '^(MV2_COMM_WORLD_RANK|OMPI_COMM_WORLD_RANK|PMIX_RANK|PMI_RANK|PMI_ID|SLURM_PROCID|SLURM_STEP_ID|PMIX_NAMESPACE)=[^ ]+$'
done 2>/dev/null | awk -v host="$(uname -n)" '
	function show(rank, pid) {
		print rank, host, pid, outside[pid], ((pid, "PMIX_NAMESPACE") in value ? value[pid, "PMIX_NAMESPACE"] : "-"), program[pid]
	}
	$1 == "process" {
		pid = pids[++count] = $2; worth[pid] = $3; parent[pid] = $4; outside[pid] = $5
		program[pid] = substr($0, index($0, "/") + 1)
		next
	}
	{ split($0, pair, "="); value[pid, pair[1]] = pair[2] }
	END {
		names = split("MV2_COMM_WORLD_RANK OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK PMI_ID SLURM_PROCID", name, " ")
		for (n = 1; n <= names; n++) for (i = 1; i <= count; i++) {
			pid = pids[i]; up = parent[pid]
			group = outside[pid] == "-" ? "job" : "run " value[pid, "PMIX_NAMESPACE"]
			if (!((pid, name[n]) in value) || (group in strongest && strongest[group] < n)) continue
			# A batch script has a SLURM_PROCID too.
			if (n == names && !((pid, "SLURM_STEP_ID") in value)) continue
			strongest[group] = n
			rank = ranks[pid] = value[pid, name[n]]
			score = 2 * worth[pid] + !((up, name[n]) in value && value[up, name[n]] == rank && worth[up] == worth[pid]) + 1
			if (score > best[group, rank]) { best[group, rank] = score; chosen[group, rank] = pid }
		}
		for (key in chosen) show(ranks[chosen[key]], chosen[key])
		# Those with MPI come first.
		for (n = 2; n > 0 && !("job" in strongest); n--) for (i = 1; i <= count; i++)
			if (worth[pids[i]] == n && outside[pids[i]] == "-") show("-", pids[i])
	}'
