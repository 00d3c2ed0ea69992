#!/bin/sh
# Submits the file that leads to a user's script.
#
#   gridengine-submit.sh binary|script FILE QSUB [OPTION...]
#
# As a binary, the file starts without a shell, and gridengine-shell.sh can then start the user's text as Grid Engine
# would have. qsub reads no directive in a binary, but takes the same lines from an option file.
how=$1 file=$2 qsub=$3
shift 3

# A file system that is mounted noexec fails the test.
if [ "$how" = binary ] && chmod u+x "$file" && [ -x "$file" ]; then
	options=${file%/*}/gridengine.options
	(umask 077 && LC_ALL=C sed -n 's/^#\$//p' "$file" >"$options") || exit
	set -- -@ "$options" "$@" -b y -shell n
else
	set -- "$@" -b n
fi

said=$("$qsub" "$@" "$file" 2>&1)
status=$?
# With -now y, qsub prints an id even if it has dropped the job.
case $said in *'could not be scheduled'*) said=$(printf '%s\n' "$said" | grep 'could not be scheduled') ;; esac
printf '%s\n' "$said"
exit "$status"
