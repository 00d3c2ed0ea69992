#!/bin/sh
# Runs the job script in the folder $1, and then prints the real path of the folder $2,
# a NUL, and the output in the file $3. The command ends when this script's input does.
cd "$1" || exit
exec 3<&0 </dev/null

# make needs TERM to delete a target that is half written.
stop_after_a_line() {
	trap '' TERM
	# Sites export this to log out idle users, and bash's read obeys it.
	unset TMOUT
	read -r _
	kill -s TERM -- "-$$"
	sleep 2
	kill -s KILL -- "-$$"
} >/dev/null 2>&1

# A build whose link died in silence may still be running.
if [ -p stop ]; then
	{ echo >&4 && sleep 3; } 4<>stop
	rm -f stop
fi
stop_after_a_line <&3 &
guards=$!
if mkfifo -m 600 stop 2>/dev/null; then
	stop_after_a_line <>stop &
	guards="$guards $!"
fi

(umask 077 && true >>"$3") || exit
"$4" ./job.sh 3<&- >/dev/null
status=$?
# This has what went wrong before the output was redirected.
[ ! -s stderr ] || { cat stderr >>"$3" && rm -f stderr; }

trap '' TERM
kill -s TERM -- "-$$" 2>/dev/null
# shellcheck disable=SC2086
kill -s KILL $guards
rm -f stop
(cd "$2" 2>/dev/null && pwd -P)
printf '\0'
cat "$3"
exit "$status"
