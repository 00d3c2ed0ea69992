#!/bin/sh
# Builds the stand-ins for mpirun_rsh and mpispawn.
#
#   build.sh VERSION FOLDER
set -eu
umask 022
cd "$(dirname "$0")"
case $1 in
2.3.5) launcher_option=0 ;;
2.3.7) launcher_option=1 ;;
*) echo "there is no stand-in for MVAPICH2 $1" >&2 && exit 1 ;;
esac
mkdir -p "$2"
gcc -Wall -Wextra -Werror -DVERSION="\"$1\"" -DLAUNCHER_OPTION="$launcher_option" -o "$2/mpirun_rsh" mpirun_rsh.c options.c pmi.c
gcc -Wall -Wextra -Werror -o "$2/mpispawn" mpispawn.c
