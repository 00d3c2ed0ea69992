#!/bin/sh
# The part of the runtime that runs the program again for a debugger. MPI cannot be
# initialised twice, so that takes a new run of the launcher.
#
# shellcheck disable=SC2154,SC2034

# The file is opened anew each time, which makes NFS look for changes.
slipway_read_round() {
	read -r slipway_line <"$slipway_dir/round"
} 2>/dev/null

slipway_repeat() {
	echo 0 >"$slipway_dir/round"
	slipway_round=0
	while slipway_attend; slipway_read_round && [ "$slipway_line" != "$slipway_round" ] && [ -z "$slipway_stopped" ]; do
		if [ "$slipway_line" = abandoned ]; then
			slipway_record abandoned ''
			break
		fi
		slipway_round=$slipway_line slipway_append=1 slipway_status=''
		slipway_record again ''
	done
}

# Ranks that run free would wait for ever in MPI_Init for those that a debugger has
# ended before it. So the launcher is told too, if it does not end by itself.
# Open MPI takes over two seconds for that, and crashes if it is told meanwhile.
slipway_oversee() {
	slipway_read_round
	(
		{
			exec </dev/null >/dev/null 2>&1
			slipway_round=$slipway_line
			while kill -s 0 "$slipway_pid" && command -p sleep 1; do
				if ! slipway_read_round || [ "$slipway_line" = "$slipway_round" ]; then continue; fi
				command -p sleep 5
				kill -s TERM "$slipway_pid"
				break
			done
		} &
	)
}
