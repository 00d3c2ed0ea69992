#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_setup true
	slipway_once sh /home/user/state/slipway/jobs/profiled.oyrakvbvoy/build.d/prepare.sh
	slipway_move /home/user/work/Debug__gprof
	slipway_launch sh .slipway/enter "${slipway_shell:?}" -e -c make
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/profiled.oyrakvbvoy/build.d
slipway_runtime=/home/user/state/slipway/files/b8bd68360a88/runtime.sh
slipway_setups=1
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
