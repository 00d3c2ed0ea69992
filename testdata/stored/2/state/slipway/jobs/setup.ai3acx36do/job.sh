#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_setup false
	slipway_launch sh -c true
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/setup.ai3acx36do
slipway_runtime=/home/user/state/slipway/files/880d7696d183/runtime.sh
slipway_setups=1
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
