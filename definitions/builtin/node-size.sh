#!/bin/sh
# Prints "coresPerNode=N" for the commonest size of a cluster's nodes, and the smaller of two that are as common.
#
#   node-size.sh pbs|lsf|gridengine [COMMAND...]
#
# The COMMAND runs afterwards, since a definition has only one command with which to ask about its site.
kind=$1
shift
case $kind in
pbs) nodes=$(pbsnodes -a) ;;
lsf) nodes=$(unset LSB_BHOSTS_FORMAT && bhosts -w) ;;
gridengine) nodes=$(SGE_LONG_QNAMES=256 qstat -f) ;;
esac || exit

printf '%s\n' "$nodes" | awk -v kind="$kind" '
	# PBS may divide a host into vnodes. Torque has np.
	kind == "pbs" && /^[^ \t]/ { node = $1 }
	kind == "pbs" && $1 == "Mom" { node = $3 }
	kind == "pbs" && ($1 == "resources_available.ncpus" || $1 == "np") { cores[node] += $3 }

	kind == "lsf" && $4 ~ /^[0-9]+$/ { cores[$1] = $4 }

	# A row is "QUEUE@HOST TYPE RESERVED/USED/SLOTS", and the queues of a host share its cores.
	kind == "gridengine" && sub(/.*@/, "", $1) && sub(/.*\//, "", $3) && $3 + 0 > cores[$1] + 0 { cores[$1] = $3 }

	END {
		for (node in cores) if (cores[node] > 0) count[cores[node] + 0]++
		for (size in count)
			if (best == "" || count[size] > count[best] || (count[size] == count[best] && size + 0 < best + 0)) best = size
		if (best != "") print "coresPerNode=" best
	}' || exit
[ $# = 0 ] || exec "$@"
