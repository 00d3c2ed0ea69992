#!/bin/sh
# Does within a launch's wrapper what the job script does for labels, and then becomes its arguments. The node's own
# stdbuf might not load there, and the wrapper may have replaced ASAN_OPTIONS.
command -v stdbuf >/dev/null || exec "$@"
export ASAN_OPTIONS="verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}"
exec stdbuf -oL -eL "$@"
