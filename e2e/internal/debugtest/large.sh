#!/bin/sh
# Builds large.cpp with 70 MB of debug information.
#
#   large.sh SOURCES OUTPUT
#
# The part is compiled only once. A name of the same length can be replaced throughout an object file, in its symbols
# and its debug information alike.
set -eu
parts=$2.parts
mkdir "$parts"
trap 'rm -r "$parts"' EXIT
g++ -g -c -o "$parts/0000.o" "$1/large-part.cpp"
for number in $(seq -f %04g 129); do
	perl -0777 -pe "s/part_0000/part_$number/g" "$parts/0000.o" >"$parts/$number.o"
done
mpicxx.mpich -g -o "$2" "$1/large.cpp" "$parts"/*.o
