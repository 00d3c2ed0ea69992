#!/bin/sh
# The keeper's hooks for Grid Engine. It follows agents.sh.
#
# shellcheck disable=SC2154,SC3028

# A job's PATH need not have Grid Engine's own commands.
slipway_sge() { PATH=${SGE_BINARY_PATH:+$SGE_BINARY_PATH:}$PATH "$@"; }

# The lines of PE_HOSTFILE are "HOST SLOTS QUEUE CORES", and the job's own host is the first.
slipway_nodes() {
	if [ -n "${PE_HOSTFILE-}" ]; then awk '{ print $1, $2 }' "$PE_HOSTFILE"; else echo "$HOSTNAME ${NSLOTS:-1}"; fi
}

# The lower limit holds: the job's own, which is in seconds, or its queue's, which is [DAYS:]HOURS:MINUTES:SECONDS.
slipway_end_time() {
	{ slipway_sge qstat -j "$JOB_ID"; slipway_sge qstat -F h_rt -q "$QUEUE@$HOSTNAME"; } | awk -v now="$(date +%s)" '
		/^hard resource_list:|^[ \t]+q.:/ && match($0, /[ ,:]h_rt=[0-9:]+/) {
			count = split("0:0:0:" substr($0, RSTART + 6, RLENGTH - 6), part, ":")
			seconds = part[count] + 60 * part[count - 1] + 3600 * part[count - 2] + 86400 * part[count - 3]
			if (!limit || seconds < limit) limit = seconds
		}
		END { if (limit) printf "%d\n", now + limit }'
}

# This needs a parallel environment with control_slaves. The agent reads the login profile, as the job has.
# Grid Engine kills it by a pid file in TMPDIR. Where the nodes share that folder, the first may have removed the file.
slipway_start_agent() {
	slipway_sge qrsh -inherit -nostdin -noshell "$@" SLIPWAY_AGENT_NEEDS_PARENT=1 /bin/sh -l "$slipway_files/agent.sh"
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
