#!/bin/sh
# Stands in for an MPI launcher. It runs two ranks one after the other, and ignores how they end.
#
#   launcher.sh inherit|bare RANK_VARIABLE NAME=VALUE COMMAND...
#
# Each rank gets its number in RANK_VARIABLE, and NAME=VALUE. A bare rank starts in / with no other variable, as over ssh.
how=$1 variable=$2
shift 2
for rank in 0 1; do
	if [ "$how" = bare ]; then
		(cd / && env -i "$variable=$rank" "$@")
	else
		env "$variable=$rank" "$@"
	fi
done
exit 0
