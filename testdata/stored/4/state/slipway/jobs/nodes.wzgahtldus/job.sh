#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_launch /bin/sh /home/user/state/slipway/files/edefff69b11c/keeper.sh /home/user/state/slipway/jobs/nodes.wzgahtldus /home/user/state/slipway/inbox/cebto3lxsn.local/nodes.wzgahtldus idle=3600 ranks=2 setting_ranks=2 setting_killWait=5
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/nodes.wzgahtldus
slipway_runtime=/home/user/state/slipway/files/b8bd68360a88/runtime.sh
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
