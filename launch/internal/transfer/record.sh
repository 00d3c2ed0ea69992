#!/bin/sh
# Adds the records on the input to the ledger $1, or with $2 set to drop, makes them the whole ledger.
# The input ends with an empty record, without which it was cut short.
ledger=$1 history=$2 draft=$1.$$

umask 077
trap 'rm -f "$draft"' EXIT
trap 'exit 1' HUP INT TERM PIPE
mkdir -p "${ledger%/*}" || exit
{
	[ "$history" = drop ] || [ ! -e "$ledger" ] || cat "$ledger" || exit
	cat || exit
} >"$draft" || exit
[ "$(tail -n 1 "$draft")" = // ] && mv -f "$draft" "$ledger"
