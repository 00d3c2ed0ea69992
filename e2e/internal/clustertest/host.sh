#!/bin/sh
# The first process of one host of the cluster. When it ends, the kernel kills all
# else in its pid namespace, even what has detached itself.
#
#   host.sh DAEMON...
#
# A line on standard input asks the daemon to stop. The end of input, which also
# comes when the test is killed, cuts the power.
set -e
mount -t tmpfs tmpfs /dev/shm
exec 3<&0
"$@" 3<&- &
daemon=$!
{
	while read -r _; do kill "$daemon"; done
	kill -s KILL "$daemon"
} <&3 &
wait "$daemon"
