#!/bin/sh
# Runs a new MariaDB that is reached only through a socket, and only by root.
# Its files are in the host's own /dev/shm, and so go with the host.
#
#   database.sh SOCKET
set -e
socket=$1
set -- --no-defaults --user=root --datadir=/dev/shm/database --innodb-log-file-size=8M --innodb-buffer-pool-size=32M \
	--innodb-use-native-aio=0
mariadb-install-db "$@" --skip-test-db --skip-name-resolve
exec mariadbd "$@" --skip-networking --socket="$socket" --pid-file=/dev/shm/database.pid
