#!/bin/sh
# Runs in new UTS and mount namespaces, and gives a command the name of the login node.
# Grid Engine serves only a client whose host name matches its address.
#
#   login.sh NAME HOSTS_FILE COMMAND...
set -e
echo "$1" >/proc/sys/kernel/hostname
mount --bind "$2" /etc/hosts
shift 2
exec "$@"
