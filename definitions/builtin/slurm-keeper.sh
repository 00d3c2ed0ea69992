#!/bin/sh
# Allocations on Slurm. Each job within one is a step on its first node, and its launcher starts further steps.
#
# The keeper divides the cores and GPUs, and all steps overlap. Slurm's own division, with --exact, will not do: the
# srun of Hydra or Open MPI asks for one task on each node, and would either get one core for all ranks there, or wait
# for the whole node. Open MPI also starts the ranks of its own node in no step at all.
#
# shellcheck disable=SC2154

# scontrol has a line such as "Nodes=n[1-2] CPU_IDs=0-3 Mem=4000 GRES=gpu:a100:2(IDX:0-1)" for each kind of node.
# Its CPU_IDs are not what a site that overrides its nodes' hardware has given, so the cores come from
# SLURM_JOB_CPUS_PER_NODE, which reads like 4(x2),3.
slipway_nodes() {
	{
		scontrol --details show job "$SLURM_JOB_ID" | sed -n 's/^ *Nodes=\([^ ]*\) CPU_IDs=[^ ]* /\1 /p' |
			while read -r slipway_list slipway_details; do
				scontrol show hostnames "$slipway_list" | sed "s|\$| $slipway_details|"
			done
		echo
		scontrol show hostnames "$SLURM_JOB_NODELIST"
	} | awk -v counts="$SLURM_JOB_CPUS_PER_NODE" -v own="$SLURMD_NODENAME" '
		function gpusIn(text,    count) {
			while (match(text, /gpu(:[^:,( ]+)?:[0-9]+\(/)) {
				found = substr(text, RSTART, RLENGTH)
				text = substr(text, RSTART + RLENGTH)
				sub(/.*:/, "", found)
				count += found
			}
			return count + 0
		}
		BEGIN { split(counts, runs, ",") }
		!NF { listing = 1; next }
		!listing { details[$1] = gpusIn($3) " " substr($2, 5) + 0; next }
		!left { left = split(runs[++run], part, /[(]x/) > 1 ? part[2] + 0 : 1 }
		{
			left--
			line = $1 " " part[1] + 0 " " details[$1] "\n"
			lines = $1 == own ? line lines : lines line
		}
		END { printf "%s", lines }'
}

# A job without a limit may show one of a year.
slipway_end_time() {
	SLURM_TIME_FORMAT=%s scontrol show job "$SLURM_JOB_ID" | awk '
		/ TimeLimit=(UNLIMITED|365-00:00:00) / { exit }
		match($0, / EndTime=[0-9]+ /) { print substr($0, RSTART + 9, RLENGTH - 10); exit }'
}

# slipway_write_program FILE SCRIPT ARGUMENT makes a program of a script. It fails on a file system that forbids those.
slipway_write_program() {
	printf '#!/bin/sh\nexec /bin/sh %s "$@"\n' "$(slipway_quote "$2" "$3")" >"$1" && chmod 700 "$1" && [ -x "$1" ]
}

slipway_keeper_start() {
	mkdir -p "$slipway_keeper/bin"
	slipway_write_program "$slipway_keeper/bin/sbatch" "$slipway_files/slurm-sbatch.sh" "$slipway_keeper/bin" || :
}

# What sbatch has set for the allocation's own shape would be taken for options by each srun.
slipway_forget_shape() {
	unset SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_NODE SLURM_NTASKS_PER_CORE SLURM_NTASKS_PER_SOCKET SLURM_NTASKS_PER_GPU \
		SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_CPUS_PER_GPU SLURM_DISTRIBUTION SLURM_HOSTFILE \
		SLURM_GPUS SLURM_GPUS_PER_NODE SLURM_GPUS_PER_TASK SLURM_GPUS_PER_SOCKET SLURM_GPU_BIND SLURM_TRES_BIND \
		SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU SLURM_EXACT SLURM_EXCLUSIVE SLURM_LABELIO
}

# slipway_srun NODES OPTION... COMMAND... starts one task on each node, with all that the allocation has there.
slipway_srun() (
	slipway_list=$1 slipway_count=1 slipway_rest=$1
	shift
	while [ "${slipway_rest#*,}" != "$slipway_rest" ]; do
		slipway_rest=${slipway_rest#*,} slipway_count=$((slipway_count + 1))
	done
	slipway_forget_shape
	exec srun --overlap --nodelist="$slipway_list" --nodes="$slipway_count" --ntasks="$slipway_count" --ntasks-per-node=1 \
		--cpu-bind=none --mpi=none --export=ALL --kill-on-bad-exit=0 --wait=0 --quiet --chdir=/ "$@"
)

# srun says this of --cpu-bind=none too, and in spite of --quiet.
slipway_without_chatter() { sed '/lacks support for cpu binding/d'; }

# slipway_insist STOP_FILE NODES OPTION... COMMAND... is slipway_srun for a controller that may be restarting. It tries
# for some minutes, or until the file exists, and leaves srun's last words in slipway_words. Until a node has registered
# again, Slurm says that its memory is not available.
slipway_insist() {
	slipway_stop_file=$1 slipway_list=$2 slipway_tries=0
	shift 2
	until slipway_words=$(slipway_srun "$slipway_list" --input=none "$@" 2>&1); do
		case $slipway_words in
		*'Unable to confirm allocation'*'Invalid job id'* | *'already completing or completed'*) break ;;
		*'Unable to confirm allocation'* | *'Unable to create step'*'Memory required by task'*) ;;
		*'Unable to create step'*'Unable to contact'* | *'Unable to create step'*'Socket timed out'*) ;;
		*'Unable to create step'*'Zero Bytes'* | *'Unable to create step'*' failure'*) ;;
		*) break ;;
		esac
		[ $((slipway_tries += 1)) -le 60 ] || break
		sleep 2
		[ ! -e "$slipway_stop_file" ] || break
	done
	[ -z "$slipway_words" ] || printf '%s\n' "$slipway_words" | slipway_without_chatter >&2
}

slipway_on_nodes() {
	slipway_list=$1
	shift
	slipway_insist '' "$slipway_list" --job-name=slipway --mem=0 "$@"
}

# --mem=0 is all of the allocation's memory. Slurm refuses steps from the time limit on, though it may end the
# allocation only half a minute later.
slipway_start_step() {
	slipway_list=$1
	shift
	slipway_insist "$slipway_dir/keeper.stopped$slipway_suffix" "$slipway_list" \
		--job-name="${slipway_job%.*}" --mem="${slipway_memory}M" "$@"
	case $slipway_words in
	*'Unable to '*'already completing or completed'* | *'Slurm job '*' has expired'*) slipway_blame neverStarted ;;
	*oom[-_]kill*) slipway_blame outOfMemory ;;
	esac
}

slipway_open_terminal() {
	slipway_list=$1
	shift
	[ -z "${slipway_setting_cluster-}" ] || export SLURM_CLUSTERS="$slipway_setting_cluster"
	set -- --jobid="$slipway_id" --pty --job-name="${slipway_job%.*}" --mem="${slipway_memory}M" "$@"
	{ slipway_srun "$slipway_list" "$@" 2>&1 >&3 3>&- | slipway_without_chatter >&2; } 3>&1
}

# Makes the step look like the batch script of a job that has only the share.
slipway_narrow() {
	slipway_forget_shape
	unset SLURM_STEP_ID SLURM_STEPID SLURM_STEP_NODELIST SLURM_STEP_NUM_NODES SLURM_STEP_NUM_TASKS SLURM_STEP_TASKS_PER_NODE \
		SLURM_STEP_LAUNCHER_PORT SLURM_STEP_RESV_PORTS SLURM_STEP_GPUS SLURM_SRUN_COMM_HOST SLURM_SRUN_COMM_PORT \
		SLURM_CPU_BIND SLURM_CPU_BIND_LIST SLURM_CPU_BIND_TYPE SLURM_CPU_BIND_VERBOSE SLURM_LAUNCH_NODE_IPADDR \
		SLURM_STDINMODE SLURM_UMASK SRUN_DEBUG
	slipway_list='' slipway_count=0 slipway_tasks='' slipway_cpus='' slipway_even=1
	while read -r slipway_name slipway_here slipway_held slipway_rest; do
		[ "$slipway_count" = 0 ] || [ "$slipway_here" = "${slipway_tasks##*,}" ] || slipway_even=''
		slipway_list=$slipway_list,$slipway_name slipway_count=$((slipway_count + 1))
		slipway_tasks=$slipway_tasks,$slipway_here slipway_cpus=$slipway_cpus,$slipway_held
	done <"$slipway_share"
	slipway_list=${slipway_list#,} slipway_tasks=${slipway_tasks#,} slipway_cpus=${slipway_cpus#,}

	# No variable keeps srun to some of the allocation's nodes, except a file with a node for each task.
	slipway_all=0
	while read -r slipway_name; do slipway_all=$((slipway_all + 1)); done <"$slipway_keeper/nodes"
	if [ "$slipway_count" != "$slipway_all" ] || [ -z "$slipway_even" ]; then
		export SLURM_HOSTFILE="$slipway_hosts"
	elif [ "$slipway_count" != 1 ]; then
		export SLURM_NTASKS_PER_NODE="${slipway_tasks%%,*}"
	fi
	export SLURM_OVERLAP=1 SLURM_MEM_PER_NODE="$slipway_memory" \
		SLURM_JOB_NODELIST="$slipway_list" SLURM_NODELIST="$slipway_list" \
		SLURM_JOB_NUM_NODES="$slipway_count" SLURM_NNODES="$slipway_count" \
		SLURM_NTASKS="$slipway_ranks" SLURM_NPROCS="$slipway_ranks" SLURM_TASKS_PER_NODE="$slipway_tasks" \
		SLURM_JOB_CPUS_PER_NODE="$slipway_cpus" SLURM_CPUS_ON_NODE="${slipway_cpus%%,*}"
	export PATH="$slipway_keeper/bin:$PATH"
	# Given a file of hosts, Intel MPI would turn to ssh.
	export I_MPI_HYDRA_BOOTSTRAP="${I_MPI_HYDRA_BOOTSTRAP:-slurm}"
	[ "$slipway_threads" = 1 ] || export SLURM_CPUS_PER_TASK="$slipway_threads"
	[ -z "$slipway_task" ] || export SLURM_ARRAY_TASK_ID="$slipway_task"
	[ ! -s "$slipway_dir/keeper.binding$slipway_suffix" ] || [ -n "${SLURM_TASK_PROLOG-}" ] || slipway_bind_tasks
}

# A task prolog takes no arguments, and must be a program.
slipway_bind_tasks() {
	set -- "$slipway_dir/keeper.prolog$slipway_suffix" "$slipway_dir/keeper.binding$slipway_suffix"
	! slipway_write_program "$1" "$slipway_files/slurm-bind.sh" "$2" || export SLURM_TASK_PROLOG="$1"
}
