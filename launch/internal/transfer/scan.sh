#!/bin/sh
# Makes the destination. Prints the host's name, the manifest, and the status of
# the destination and of each path on the input that exists. A destination that was
# made as a copy of another begins with that one's manifest.
to=$1 manifest=$2 stage_prefix=$3 seed_manifest=$4

# shellcheck disable=SC2174 # Only the destination itself is meant to be private.
[ -d "$to" ] || mkdir -p -m 700 "$to" || [ -d "$to" ] || exit
cd "$to" || exit
for stage in "./$stage_prefix"*; do
	[ ! -d "$stage" ] || rm -rf "$stage"
done

if [ ! -e "$manifest" ] && [ -e "$seed_manifest" ]; then
	(umask 077 && cat "$seed_manifest" >"$manifest.new" && mv -f "$manifest.new" "$manifest") || exit
fi

uname -n
end_section
[ ! -e "$manifest" ] || cat "$manifest" || exit
end_section
describe . || exit
describe_input 2>/dev/null
# For absent paths, xargs exits 123, or 1 on BSD.
case $? in
0 | 1 | 123) end_section ;;
*) echo 'xargs -0 stat failed' >&2 && exit 1 ;;
esac
