#!/bin/sh
# Runs in a new network namespace, and joins it to that of its host's first process.
# Grid Engine tells hosts apart by their addresses, and uses one port on all.
#
#   node.sh GATEWAY ADDRESS DAEMON...
set -e
gateway=$1 address=$2 link=to-$(uname -n)
shift 2
outside() { nsenter --net=/proc/1/ns/net "$@"; }
ip link set lo up
ip link add eth0 type veth peer name "$link" netns 1
ip address add "$address" dev eth0
ip link set eth0 up
ip route add default via "$gateway" dev eth0 onlink
outside ip link set "$link" up
outside ip route add "$address" dev "$link" src "$gateway"
outside sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
exec "$@"
