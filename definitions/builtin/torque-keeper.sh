#!/bin/sh
# The keeper's hooks for Torque, where they differ from those in pbs-keeper.sh. Its node file has a line for each core.
#
# shellcheck disable=SC2154

# The lines of the file of GPUs are such as n1-gpu0.
slipway_nodes() {
	awk -v file="${PBS_GPUFILE-}" '
		BEGIN { while (file != "" && (getline <file) > 0) if (sub(/-gpu[0-9]+$/, "")) gpus[$0]++ }
		!cores[$1]++ { order[++count] = $1 }
		END { for (i = 1; i <= count; i++) print order[i], cores[order[i]], gpus[order[i]] }' "$PBS_NODEFILE"
}

slipway_end_time() { [ "${PBS_WALLTIME:-0}" = 0 ] || echo $(($(date +%s) + PBS_WALLTIME)); }

slipway_narrow() {
	PBS_NP=$(awk 'END { print NR }' "$slipway_cores")
	PBS_NUM_NODES=$(awk 'END { print NR }' "$slipway_share")
	read -r _ _ PBS_NUM_PPN _ <"$slipway_share"
	export PBS_NODEFILE="$slipway_cores" PBS_NP PBS_NUM_NODES PBS_NUM_PPN
	slipway_lend_agents
}
