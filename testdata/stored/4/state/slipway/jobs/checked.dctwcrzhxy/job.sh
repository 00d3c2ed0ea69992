#!/bin/sh

slipway_job() {
	slipway_cd /home/user/work
	slipway_once rm -rf /home/user/state/slipway/jobs/checked.dctwcrzhxy/profile
	slipway_once mkdir -p -m 700 /home/user/state/slipway/jobs/checked.dctwcrzhxy/profile /home/user/state/slipway/jobs/checked.dctwcrzhxy/profile/raw
	slipway_once sh -c '[ "$(cat "$0" 2>/dev/null)" = "$1" ] || true >"$2"' ./Debug__ubsan/.slipway/built '374111645 28' /home/user/state/slipway/jobs/checked.dctwcrzhxy/profile/.rebuilt
	slipway_launch ./Debug__ubsan/overflow
}

# The program runs under this command.
slipway_wrap() {
	slipway_become sh /home/user/state/slipway/jobs/checked.dctwcrzhxy/tool/sanitizer.sh /home/user/state/slipway/jobs/checked.dctwcrzhxy/profile "${SLIPWAY_RANK:?}" undefined halt_on_error=0 "$@"
}

# The rest is Slipway's own. Its runtime runs the steps above, and records how the job ends.
slipway_dir=/home/user/state/slipway/jobs/checked.dctwcrzhxy
slipway_runtime=/home/user/state/slipway/files/b8bd68360a88/runtime.sh
command . "$slipway_dir/settings.sh" || exit 125
slipway_main "$@"
