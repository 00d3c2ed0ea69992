#!/bin/sh
# Runs in new UTS and mount namespaces. It gives a command a host name, and the
# cluster's files in the place of those in /etc.
#
#   login.sh NAME FOLDER COMMAND...
set -e
echo "$1" >/proc/sys/kernel/hostname
for file in hosts passwd ssh; do mount --bind "$2/etc/$file" "/etc/$file"; done
shift 2
exec "$@"
