#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_once rm -rf /home/user/state/slipway/jobs/profiled.oyrakvbvoy/profile
	slipway_once mkdir -p -m 700 /home/user/state/slipway/jobs/profiled.oyrakvbvoy/profile /home/user/state/slipway/jobs/profiled.oyrakvbvoy/profile/raw
	slipway_once sh -c '[ "$(cat "$0" 2>/dev/null)" = "$1" ] || true >"$2"' ./Debug__gprof/.slipway/built '1686767654 24' /home/user/state/slipway/jobs/profiled.oyrakvbvoy/profile/.rebuilt
	slipway_launch ./Debug__gprof/spin
}

# The program runs under this command.
slipway_wrap() {
	slipway_become sh /home/user/state/slipway/jobs/profiled.oyrakvbvoy/tool/gprof.sh /home/user/state/slipway/jobs/profiled.oyrakvbvoy/profile "${SLIPWAY_RANK:?}" "$@"
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/profiled.oyrakvbvoy
slipway_runtime=/home/user/state/slipway/files/b8bd68360a88/runtime.sh
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
