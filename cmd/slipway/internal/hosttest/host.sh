#!/bin/sh
# The first process of one host of the cluster. When it ends, the kernel kills all
# else in its pid namespace, even what has detached itself.
#
#   host.sh NAME FOLDER DAEMON...
#
# FOLDER has the files hosts and passwd, which stand in for those in /etc.
# A line on standard input asks the daemon to stop. The end of input, which also
# comes when the test is killed, cuts the power.
set -e
echo "$1" >/proc/sys/kernel/hostname
for file in hosts passwd; do mount --bind "$2/$file" "/etc/$file"; done
mount -t tmpfs tmpfs /dev/shm
shift 2
exec 3<&0
"$@" 3<&- &
daemon=$!
{
	while read -r _; do kill "$daemon"; done
	kill -s KILL "$daemon"
} <&3 &
wait "$daemon"
