#!/bin/sh
# Prints what there is to know of a host, in sections that each follow the line $1.
#
# The login shell takes its command from its input, since tcsh allows no option
# beside -l, and since a profile may replace it with another shell. $2 is that command.

section() { printf '\n%s\n' "$1"; }

section "$1"
uname -n
id -un
for options in '--format=posix --numeric-owner --no-unquote -b 1' '--format=posix --numeric-owner' ''; do
	# shellcheck disable=SC2086
	tar $options -cf - /dev/null >/dev/null 2>&1 && break
done
echo "$options"
section "$1"
/bin/sh -c "$2"
section "$1"
printf '%s\n' "$2" | "${SHELL:-/bin/sh}" -l 2>/dev/null
section "$1"
