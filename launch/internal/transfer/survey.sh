#!/bin/sh
# Makes the destination. Prints the host's name, the ledger, and the status of
# the destination and of each path on the input that exists. A destination that was
# made as a copy of another begins with that one's ledger.
to=$1 ledger=$2 stages=$3 seed_ledger=$4

# shellcheck disable=SC2174 # Only the destination itself is meant to be private.
[ -d "$to" ] || mkdir -p -m 700 "$to" || [ -d "$to" ] || exit
cd "$to" || exit
for stage in "./$stages"*; do
	[ ! -d "$stage" ] || rm -rf "$stage"
done

if [ ! -e "$ledger" ] && [ -e "$seed_ledger" ]; then
	(umask 077 && cat "$seed_ledger" >"$ledger.new" && mv -f "$ledger.new" "$ledger") || exit
fi

uname -n
end_section
[ ! -e "$ledger" ] || cat "$ledger" || exit
end_section
describe . || exit
describe_input 2>/dev/null
# For absent paths, xargs exits 123, or 1 on BSD.
case $? in
0 | 1 | 123) end_section ;;
*) echo 'xargs -0 stat failed' >&2 && exit 1 ;;
esac
