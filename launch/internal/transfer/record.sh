#!/bin/sh
# Adds the records on the input to the manifest $1, or with $2 set to drop, makes them the whole manifest.
# The input ends with an empty record, without which it was cut short.
manifest=$1 history=$2 temporary=$1.$$

umask 077
trap 'rm -f "$temporary"' EXIT
trap 'exit 1' HUP INT TERM PIPE
mkdir -p "${manifest%/*}" || exit
{
	[ "$history" = drop ] || [ ! -e "$manifest" ] || cat "$manifest" || exit
	cat || exit
} >"$temporary" || exit
[ "$(tail -n 1 "$temporary")" = // ] && mv -f "$temporary" "$manifest"
