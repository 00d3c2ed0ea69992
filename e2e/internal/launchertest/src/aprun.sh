#!/bin/sh
# aprun. Its reservation is the hosts of PBS_NODEFILE, which it fills one after the other unless it is given -N.
# By default a rank starts on one CPU. Without -q, it ends the output with a line of its own.
# shellcheck source=/dev/null disable=SC2154
. "${0%/*}/common.sh"

ranks=1 per_node='' depth=1 bind=cpu quiet=''
while :; do
	case ${1-} in
	-n) ranks=$2 ;;
	-N) per_node=$2 ;;
	-d) depth=$2 ;;
	-cc) bind=$2 ;;
	-b) shift && continue ;;
	-q) quiet=1 && shift && continue ;;
	-*) refuse "invalid option -- '$1'" ;;
	*) break ;;
	esac
	shift 2
done
[ -r "${PBS_NODEFILE-}" ] || refuse 'request exceeds max nodes, alloc'
hosts=$(awk '!seen[$0]++' "$PBS_NODEFILE")
need_count -n "$ranks"
need_count -d "$depth"
[ "${per_node:-1}" -le "$ranks" ] || refuse '-N cannot exceed -n'
need_count -N "${per_node:=$((cores_per_node / depth))}"
need_room $((per_node * depth))
[ "$ranks" -le $(($(echo "$hosts" | wc -l) * per_node)) ] || refuse "claim exceeds reservation's node-count"
case $bind in
none) cores=0 ;;
depth) cores=$depth ;;
cpu) cores=1 ;;
*) refuse "invalid -cc value '$bind'" ;;
esac
[ -z "$quiet" ] || start "$hosts" "$ranks" "$per_node" ALPS_APP_PE "$cores" "$@"
(start "$hosts" "$ranks" "$per_node" ALPS_APP_PE "$cores" "$@") || exit
echo 'Application 1 resources: utime ~0s, stime ~0s'
