#!/bin/sh
# Holds the network and IPC namespaces until the end of input. Slurm resolves no
# names where loopback is the only interface, so there is a veth pair, with both
# ends inside.
#
#   network.sh ADDRESS
set -e
ip link set lo up
ip link add eth0 type veth peer name eth1
ip address add "$1/24" dev eth0
ip link set eth0 up
ip link set eth1 up
echo ready
read -r _
