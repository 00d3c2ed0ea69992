#!/bin/sh
# Under MVAPICH's modules ibrun runs mpirun_rsh, which quotes nothing. It follows mpi.sh and mpirun_rsh.sh.

slipway_launcher_start() {
	slipway_find_mpi
	slipway_bar unserved
	slipway_make_room_for_threads "$@"
	case ${TACC_MPI_GETMODE-} in mvapich*_ssh) slipway_hide_from_shell ;; esac
	slipway_start_ranks "$@"
}

slipway_launcher_rank() {
	slipway_restore_hidden
	slipway_apply_bars
}
