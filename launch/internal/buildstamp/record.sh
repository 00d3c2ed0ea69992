#!/bin/sh
# Writes the recipe $2 into the stamp $1, whose time is then that of the build's end.
umask 077
mkdir -p "${1%/*}" && printf '%s\n' "$2" >"$1"
