#!/bin/sh
# Runs qsub with a request for ranks whose nodes the launch does not count.
#
#   torque-place.sh RANKS THREADS :FEATURES QSUB ARGUMENT...
#
# Torque has no request for that which all its schedulers understand. pbs_sched never
# starts procs=N, which Maui and Moab add to the nodes= of a script or a queue; and it
# takes nodes=N for N different nodes. So this asks for nodes=N:ppn=M, on as few nodes
# of the cluster's commonest size as hold the ranks.
ranks=$1 threads=$2 features=${3#:} qsub=$4
shift 4

nodes=$(pbsnodes -a) || exit
request=$(printf '%s\n' "$nodes" | awk -v ranks="$ranks" -v threads="$threads" -v features="$features" '
	function divide_up(a, b) { return int((a + b - 1) / b) }

	# A feature such as gpus=2 is a count, and not a property.
	function has_features(node,   wanted, i) {
		for (i = split(features, wanted, ":"); i > 0; i--)
			if (wanted[i] !~ /=/ && !index("," properties[node] ",", "," wanted[i] ",")) return 0
		return 1
	}

	function nodes_with(least,   size, total) {
		for (size in count) if (size + 0 >= least) total += count[size]
		return total
	}

	/^[^ \t]/ { node = $1 }
	$1 == "np" { cores[node] = $3 }
	$1 == "properties" { properties[node] = $3 }

	END {
		for (node in cores) if (cores[node] >= threads && has_features(node)) count[cores[node]]++
		for (size in count) {
			needed = divide_up(ranks, int(size / threads))
			ppn = divide_up(ranks, needed) * threads
			if (nodes_with(ppn) < needed) continue
			if (best == "" || count[size] > count[best] || (count[size] == count[best] && size + 0 < best + 0)) {
				best = size
				request = needed ":ppn=" ppn
			}
		}
		print request
	}') || exit

if [ -z "$request" ]; then
	echo "pbsnodes lists too few nodes${features:+ with $features} for $ranks ranks of $threads cores each;" \
		"ask for fewer, or for nodes of unequal sizes with the attribute nodes" >&2
	exit 1
fi
request=nodes=$request${features:+:$features}
# The last request on the command line counts.
for argument; do
	shift
	case $argument in "nodes=$ranks:"*) argument=$request ;; esac
	set -- "$@" "$argument"
done
exec "$qsub" -l "$request" "$@"
