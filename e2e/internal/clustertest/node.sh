#!/bin/sh
# Makes a host into a compute node: plugs it into the switch, and starts its sshd.
# It runs in the node's new namespaces, with the login node's network namespace open as descriptor 3.
#
#   node.sh FOLDER ADDRESS COMMAND...
set -e
folder=$1 address=$2 name=$(uname -n)
shift 2

switch=/proc/self/fd/3
ip link set lo up
ip link add eth0 type veth peer name "$name" netns $switch
nsenter --net=$switch ip link set "$name" master eth0 up
exec 3<&-
ip address add "$address/24" dev eth0
ip link set eth0 up

# UCX takes hosts with one boot id for one machine, and looks for its peers in /proc.
mount -t tmpfs -o mode=755 tmpfs /run
cat /proc/sys/kernel/random/uuid >/run/boot_id
chmod 444 /run/boot_id
mount --bind /run/boot_id /proc/sys/kernel/random/boot_id

# See ucx.sh.
for library in "$folder"/ucx/*/libucp.so.0; do
	[ ! -e "$library" ] || mount --bind "$library" "${library%/*}/installed"
done

mkdir -m 755 /run/sshd
/usr/sbin/sshd -E "$folder/$name-sshd.log" -o "PidFile $folder/$name-sshd.pid"
exec "$@"
