#!/bin/sh
# The keeper's hooks for Grid Engine. It follows agents.sh.
#
# shellcheck disable=SC2154,SC3028

# The lines of PE_HOSTFILE are "HOST SLOTS QUEUE CORES", and the job's own host is the first.
slipway_nodes() {
	if [ -n "${PE_HOSTFILE-}" ]; then awk '{ print $1, $2 }' "$PE_HOSTFILE"; else echo "$HOSTNAME ${NSLOTS:-1}"; fi
}

# The job's spool folder has the lower of its own limit and its queue's, in seconds or as INFINITY.
slipway_end_time() {
	awk -F '[=:]' -v began="$slipway_began" '$1 == "h_rt" && $2 ~ /^[0-9]/ {
		printf "%d\n", began + (NF == 4 ? 3600 * $2 + 60 * $3 + $4 : $2)
	}' "$SGE_JOB_SPOOL_DIR/config"
}

# This needs a parallel environment with control_slaves. The agent reads the login profile, as the job has.
slipway_start_agent() {
	PATH=${SGE_BINARY_PATH:+$SGE_BINARY_PATH:}$PATH qrsh -inherit -nostdin -noshell "$@" \
		/bin/sh -l "$slipway_files/agent.sh"
}

slipway_narrow() {
	PE_HOSTFILE=$slipway_dir/keeper.slots$slipway_suffix
	(umask 077 && awk -v queue="${QUEUE:-all.q}" '{ print $1, $3, queue "@" $1, "UNDEFINED" }' \
		"$slipway_share" >"$PE_HOSTFILE")
	NSLOTS=$(awk 'END { print NR }' "$slipway_cores")
	NHOSTS=$(awk 'END { print NR }' "$slipway_share")
	export PE_HOSTFILE NSLOTS NHOSTS
	slipway_lend_agents
}
