#!/bin/sh
# The part of the runtime that keeps a job within an allocation to its own share of a node.
#
# shellcheck disable=SC2154,SC2034

# The keeper leaves a line "HOST CPUS GPUS" for each node of which the job has only a part. A launcher knows nothing of
# the job's neighbours, so its own binding yields.
slipway_take_share() {
	[ -s "$slipway_dir/keeper.binding$slipway_suffix" ] || return 0
	slipway_name_node
	while read -r slipway_name slipway_cpus slipway_gpus; do
		[ "$slipway_name" = "$slipway_host" ] || continue
		slipway_find_pid
		[ "$slipway_cpus" = - ] || command -p taskset -p -c "$slipway_cpus" "$slipway_pid" >/dev/null 2>&1
		[ "$slipway_gpus" = - ] || slipway_take_gpus "$slipway_gpus"
	done <"$slipway_dir/keeper.binding$slipway_suffix"
}

# AMD's runtime applies CUDA_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES to what ROCR_VISIBLE_DEVICES has left, so only
# one of them may choose. Intel's takes an empty mask for all.
slipway_take_gpus() {
	set -- "${1#none}"
	[ -z "${ZE_AFFINITY_MASK-}" ] || export ZE_AFFINITY_MASK="${1:--1}"
	if [ -n "${ROCR_VISIBLE_DEVICES+set}" ] && [ -e /dev/kfd ]; then
		export ROCR_VISIBLE_DEVICES="$1"
		unset CUDA_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
	else
		export CUDA_VISIBLE_DEVICES="$1"
		unset ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
	fi
}
