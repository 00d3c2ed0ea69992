#!/bin/sh
# The keeper's hook for HTCondor, where a job has one node. The ad of its slot tells what it has there.

slipway_nodes() {
	awk -v node="$(uname -n)" '$1 == "Cpus" { cores = $3 } END { print node, cores }' "${_CONDOR_MACHINE_AD:?}"
}
