#!/bin/sh
# Cray's PMI would fork a node's ranks from one process, where each must have its own shell. It follows mpi.sh.

slipway_launcher_start() {
	export PMI_NO_FORK=1
	slipway_start_any_mpi "$@"
}
