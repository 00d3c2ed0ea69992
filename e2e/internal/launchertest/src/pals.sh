#!/bin/sh
# PALS's mpiexec. Its options have defaults in PALS_ variables, and its hosts are in PBS_NODEFILE.
# A rank gets one CPU, whatever its depth, unless it is bound by depth or not at all.
# shellcheck source=/dev/null
. "${0%/*}/common.sh"

ranks=${PALS_NRANKS:-1} per_node=${PALS_PPN-} depth=${PALS_DEPTH:-1} bind=${PALS_CPU_BIND:-thread}
hostfile=${PALS_HOSTFILE:-${PBS_NODEFILE-}}
while :; do
	case ${1-} in
	--version) exec echo 'mpiexec version 1.4.0 revision 0000000' ;;
	-n | -np | --np) ranks=$2 ;;
	-ppn | --ppn) per_node=$2 ;;
	-d | --depth) depth=$2 ;;
	--cpu-bind) bind=$2 ;;
	-f | -hostfile | --hostfile) hostfile=$2 ;;
	--transfer | --no-transfer) shift && continue ;;
	-*) refuse "unrecognized option '$1'" ;;
	*) break ;;
	esac
	shift 2
done
[ -r "$hostfile" ] || refuse 'No host list provided'
hosts=$(awk '!seen[$0]++' "$hostfile")
nodes=$(echo "$hosts" | wc -l)
need_count -n "$ranks"
need_count --ppn "${per_node:=$(((ranks + nodes - 1) / nodes))}"
need_count --depth "$depth"
[ "$ranks" -le $((nodes * per_node)) ] || refuse "Cannot place all ranks on node list"
case $bind in
none) cores=0 ;;
depth) cores=$depth ;;
thread | core) cores=1 ;;
*) refuse "invalid CPU binding '$bind'" ;;
esac
start "$hosts" "$ranks" "$per_node" PALS_RANKID "$cores" "$@"
