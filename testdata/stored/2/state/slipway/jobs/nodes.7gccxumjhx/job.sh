#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_launch /bin/sh /home/user/state/slipway/files/56d26b251649/keeper.sh /home/user/state/slipway/jobs/nodes.7gccxumjhx /home/user/state/slipway/inbox/bd2ijzzt5f.local/nodes.7gccxumjhx idle=3600 ranks=2 setting_killWait=5
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/nodes.7gccxumjhx
slipway_runtime=/home/user/state/slipway/files/880d7696d183/runtime.sh
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
