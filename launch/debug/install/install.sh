#!/bin/sh
# Puts the compressed program on standard input into the folder $1 as $2, if it has $3 bytes.
# Unless $4 is empty, it must run here and print that.
umask 077
mkdir -p -- "$1" && cd -- "$1" || exit
# A copy whose shell was killed, as when the link is lost, has left its part behind.
find . -type f -name '.slipway-linux-*' -mtime +0 -exec rm -f -- {} + 2>/dev/null
new=.$2.$$
trap 'rm -f -- "$new"' EXIT
trap 'exit 1' HUP TERM
gzip -dc >"$new" && [ "$(wc -c <"$new")" -eq "$3" ] && chmod 700 "$new" || exit
if [ -n "$4" ]; then
	words=$("./$new" relay protocol 2>&1)
	if [ "$words" != "$4" ]; then
		printf '%s\n' "$words"
		exit 0
	fi
fi
mv -f -- "$new" "$2" && echo installed
