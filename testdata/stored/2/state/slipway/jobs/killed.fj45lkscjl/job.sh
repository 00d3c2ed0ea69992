#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_launch sh -c 'kill -KILL $$'
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/killed.fj45lkscjl
slipway_runtime=/home/user/state/slipway/files/880d7696d183/runtime.sh
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
