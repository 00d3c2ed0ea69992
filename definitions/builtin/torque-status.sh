#!/bin/sh
# Prints qstat -f for some jobs. To one that a signal has ended, it adds "deleted = True"
# or "deleted = False", on the hosts where tracejob can read the server's log.
#
#   torque-status.sh JOB...
#
# qstat itself does not tell qdel from a crash, nor from the end of a job whose other node
# has come back without it.
status=$(qstat -f -t "$@")
code=$?

printf '%s\n' "$status" | awk '
	function print_deleted(job,   trace, line, ended, deleted) {
		# A job that ignores TERM may end on the day after it was deleted.
		trace = "tracejob -q -a -m -l -n 2 \"" job "\" 2>/dev/null"
		while ((trace | getline line) > 0) {
			if (line ~ /Exit_status=/) ended = 1
			if (line ~ /Job deleted/) deleted = 1
		}
		close(trace)
		if (ended) print "    deleted = " (deleted ? "True" : "False")
	}

	{ print }
	/^Job Id: / { job = $3 }
	/^    exit_status = (143|265|271)$/ && job ~ /^[][A-Za-z0-9._-]+$/ { print_deleted(job) }'
exit "$code"
