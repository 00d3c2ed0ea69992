#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_launch /bin/sh /home/user/state/slipway/jobs/again.kt4y72avjc/script
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/again.kt4y72avjc
slipway_runtime=/home/user/state/slipway/files/b8bd68360a88/runtime.sh
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
