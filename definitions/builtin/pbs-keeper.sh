#!/bin/sh
# The keeper's hooks for PBS. It follows agents.sh.
#
# shellcheck disable=SC2154

# A job's PATH need not have PBS's own commands.
slipway_pbs() (
	PATH=$PATH:$(sed -n 's/^PBS_EXEC=//p' "${PBS_CONF_FILE:-/etc/pbs.conf}" 2>/dev/null)/bin
	exec "$@"
)

# The node file has a line for each rank, and only the server tells the cores. Its exec_host and exec_vnode have an
# item for each chunk: n1/0*4+n2/0*4 and (n1:ncpus=4:ngpus=1)+(n2[0]:ncpus=2+n2[1]:ncpus=2).
# Where a node cannot ask the server, each rank counts for its threads.
slipway_nodes() {
	QSCACHE_BYPASS=true slipway_pbs qstat -f "$PBS_JOBID" 2>/dev/null | awk -v threads="$slipway_threads" '
		function short(host) {
			if (host !~ /^[0-9.]+([:\/]|$)/) sub(/[.].*/, "", host)
			sub(/[:\/].*/, "", host)
			return host
		}

		function total(chunk, resource,   parts, i, sum) {
			for (i = split(chunk, parts, /[:+()]/); i > 0; i--)
				if (sub("^" resource "=", "", parts[i])) sum += parts[i]
			return sum
		}

		/^    [^ ]+ = / { key = $1; value[key] = $3 }
		/^\t/ { value[key] = value[key] $1 }

		END {
			split(value["exec_vnode"], chunks, /[)][+][(]/)
			for (i = split(value["exec_host"], hosts, "+"); i > 0; i--) {
				cores[short(hosts[i])] += total(chunks[i], "ncpus")
				gpus[short(hosts[i])] += total(chunks[i], "ngpus")
			}
			while ((getline node <ENVIRON["PBS_NODEFILE"]) > 0)
				if (!lines[node]++) order[++count] = node
			for (i = 1; i <= count; i++) {
				node = order[i]
				print node, (cores[short(node)] ? cores[short(node)] : lines[node] * threads), \
					(gpus[short(node)] ? gpus[short(node)] : "")
			}
		}'
}

slipway_end_time() {
	QSCACHE_BYPASS=true slipway_pbs qstat -f "$PBS_JOBID" | awk -F '[ :]+' -v now="$(date +%s)" '
		$2 == "Resource_List.walltime" { printf "%d\n", now + 3600 * $4 + 60 * $5 + $6 }'
}

# pbsdsh counts the lines of the node file from 0. Its task lacks what a login would set.
slipway_start_agent() {
	slipway_index=$(awk -v node="$1" '$1 == node { print NR - 1; exit }' "$PBS_NODEFILE")
	shift
	slipway_pbs pbsdsh -n "$slipway_index" -- "$@" "SHELL=${SHELL-}" "USER=${USER-}" "LOGNAME=${LOGNAME-}" \
		/bin/sh "$slipway_files/pbs-start.sh" "$slipway_files/agent.sh"
}

slipway_narrow() {
	export PBS_NODEFILE="$slipway_hosts" NCPUS="$slipway_threads" OMP_NUM_THREADS="$slipway_threads"
	slipway_lend_agents
}
