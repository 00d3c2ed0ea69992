#!/bin/sh
# Builds a wrapper of UCX's libucp, which node.sh mounts over the installed one.
#
#   ucx.sh LIBUCP FOLDER
#
# Over UCX's TCP, MPICH's MPI_Finalize hangs now and then: a rank waits for a peer to confirm
# the end of their connection, while the peer already waits in the launcher's barrier and no
# longer answers. The wrapper leaves the connections to be closed after that barrier.
set -eu
umask 022
installed=$(realpath "$1")
mkdir -p "$2"
cd "$2"
ln -s "$installed" installed
# The wrapper must need the real library by another name than its own, so it is linked with an empty one.
gcc -shared -nostdlib -Wl,-soname,"$PWD/real.so" -o real.so -x c /dev/null
echo 'void *ucp_disconnect_nb(void *endpoint) { return 0; }' |
	gcc -shared -nostdlib -fPIC -Wl,-soname,libucp.so.0,--no-as-needed -o libucp.so.0 ./real.so -x c -
cp "$installed" real.so
