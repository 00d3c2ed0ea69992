#!/bin/sh
# jsrun. Its hosts are those of LSB_MCPU_HOSTS after the first, which is the launch node. Each has two GPUs.
# A resource set has one core by default, and a rank is bound to one.
# shellcheck source=/dev/null
. "${0%/*}/common.sh"

ranks='' sets=1 per_host=1 per_set='' set_cores=1 set_gpus=0 bind=packed:1 order=packed
while :; do
	case ${1-} in
	-p | --np) ranks=$2 ;;
	-n | --nrs) sets=$2 ;;
	-r | --rs_per_host) per_host=$2 ;;
	-a | --tasks_per_rs) per_set=$2 ;;
	-c | --cpu_per_rs) set_cores=$2 ;;
	-g | --gpu_per_rs) set_gpus=$2 ;;
	-b | --bind) bind=$2 ;;
	-d | --launch_distribution) order=$2 ;;
	-X | --exit_on_error) ;;
	-*) refuse "unrecognized option '$1'" ;;
	*) break ;;
	esac
	shift 2
done
hosts=$(echo "${LSB_MCPU_HOSTS-}" | awk '{ for (i = 3; i < NF; i += 2) print $i }')
[ -n "$hosts" ] || refuse 'there is no allocation'
[ -z "$ranks" ] || [ -z "$per_set" ] || refuse '--np and --tasks_per_rs exclude each other'
need_count --nrs "$sets"
need_count --rs_per_host "$per_host"
need_count --cpu_per_rs "$set_cores"
need_count --np "${ranks:=$((sets * ${per_set:-1}))}"
[ $((sets % per_host)) = 0 ] || refuse '--nrs is not a multiple of --rs_per_host'
[ $((sets / per_host)) -le "$(echo "$hosts" | wc -l)" ] || refuse 'there are not enough hosts for the resource sets'
need_room $((per_host * set_cores))
[ $((per_host * set_gpus)) -le 2 ] || refuse 'there are not enough GPUs for the resource sets'
case $order in
packed) per_set=$(((ranks + sets - 1) / sets)) ;;
plane:*) per_set=${order#*:} ;;
*) refuse "invalid distribution '$order'" ;;
esac
case $bind in
none | rs) cores=$set_cores ;;
packed:*)
	cores=${bind#*:}
	[ $((per_set * cores)) -le "$set_cores" ] || refuse 'a resource set has too few cores to bind its tasks'
	;;
*) refuse "invalid binding '$bind'" ;;
esac
start "$hosts" "$ranks" $((per_host * per_set)) JSM_NAMESPACE_RANK "$cores" "$@"
