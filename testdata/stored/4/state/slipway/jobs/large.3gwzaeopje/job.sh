#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_launch sh -c true
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/large.3gwzaeopje
slipway_runtime=/home/user/state/slipway/files/b8bd68360a88/runtime.sh
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
