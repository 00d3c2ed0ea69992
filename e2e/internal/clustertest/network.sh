#!/bin/sh
# Holds the login node's network namespace until the end of input. Its eth0 is a
# bridge, which is also the switch that the nodes are plugged into.
#
#   network.sh ADDRESS
set -e
ip link set lo up
# Without an address of its own, a bridge takes that of a port, and changes it as nodes come and go.
ip link add eth0 address 02:00:00:00:00:01 type bridge
ip address add "$1/24" dev eth0
ip link set eth0 up
echo ready
read -r _
