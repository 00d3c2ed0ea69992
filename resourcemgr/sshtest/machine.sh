#!/bin/sh
# The first process of a machine, in mount and pid namespaces of its own. It ends
# with its input, as when the test is killed, and the kernel then kills the rest.
#
#   machine.sh FOLDER SH
set -e
# Until it is mounted again, /proc shows the pid by which the test knows this shell.
read -r pid _ </proc/self/stat
mount -t proc proc /proc
mount --bind "$1/passwd" /etc/passwd
mount --bind "$1/pam.d" /etc/pam.d
[ -z "$2" ] || mount --bind "$(command -v "$2")" /bin/sh
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -m 755 /run/sshd
exec 3<&0
cat <&3 >/dev/null &
echo "$pid"
# Waiting also reaps orphans.
wait "$!"
