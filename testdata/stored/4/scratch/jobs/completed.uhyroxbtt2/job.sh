#!/bin/sh

slipway_job() {
	slipway_export LEVEL=3
	slipway_cd /home/user/work
	slipway_setup 'export PLACE=site'
	slipway_launch sh -c 'printenv PLACE LEVEL; echo café >&2'
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/scratch/jobs/completed.uhyroxbtt2
slipway_runtime=/home/user/scratch/files/b8bd68360a88/runtime.sh
slipway_setups=1
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
