#!/bin/sh
# The task prolog of each srun in a job that shares a node of its allocation. It keeps the task to the job's own CPUs and
# GPUs, also where a user's script has started it. Slurm reads "export" and "unset" lines from the output.
#
#   slurm-bind.sh BINDING_FILE
read -r own </proc/sys/kernel/hostname
while read -r host cpus gpus; do
	[ "$host" = "$own" ] || continue
	[ "$cpus" = - ] || command -p taskset -p -c "$cpus" "$SLURM_TASK_PID" >/dev/null 2>&1
	[ "$gpus" != - ] || continue
	if [ -n "${ROCR_VISIBLE_DEVICES+set}" ] && [ -e /dev/kfd ]; then
		printf 'export ROCR_VISIBLE_DEVICES=%s\nunset CUDA_VISIBLE_DEVICES\n' "${gpus#none}"
	else
		printf 'export CUDA_VISIBLE_DEVICES=%s\nunset ROCR_VISIBLE_DEVICES\n' "${gpus#none}"
	fi
	echo 'unset GPU_DEVICE_ORDINAL'
done <"$1"
exit 0
