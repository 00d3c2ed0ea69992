#!/bin/sh
# Claims a job, or its tasks, for one of its copies, as that copy would when it starts. It prints the native id that
# then holds each claim, or an empty line for one that another copy is just writing.
#
#   claim.sh NATIVE_ID FILE...
id=$1
shift
umask 077
set -C
for claim; do
	{ printf '%s\n' "$id" >"$claim"; } 2>/dev/null
	owner=''
	read -r owner <"$claim"
	printf '%s\n' "$owner"
done
