#!/bin/sh
# What all launchers share: which MPI a program links, and what MPIs print when a rank aborts.
#
# There are two families. Open MPI learns its rank by PMIx. MPICH, MVAPICH and Intel MPI learn
# it by PMI. A program that is offered the wrong one calls itself rank 0 of 1, and exits 0.
#
# shellcheck disable=SC2154,SC2034

# Sets slipway_mpi to openmpi or mpich, and slipway_mpi_home to the folder above its library.
# Both are empty for a script, a static program, or another MPI.
slipway_find_mpi() {
	slipway_libraries=$(LC_ALL=C ldd "$slipway_executable" </dev/null)
	case $slipway_libraries in
	*libopen-pal*.so* | *'libmpi.so.40 '*) slipway_mpi=openmpi ;;
	*libmpich.so* | *'libmpi.so.12 '* | *'libmpi.so.0 '*) slipway_mpi=mpich ;;
	*) slipway_mpi='' ;;
	esac
	slipway_mpi_home=$(printf '%s\n' "$slipway_libraries" | sed -nE 's#^.*libmpi(ch)?\.so[.0-9]* => (/.*)/lib(64)?/[^/]*$#\2#p' | head -n 1)
} 2>/dev/null

# One rank is right to call itself 0 of 1, so it is neither refused nor barred.
slipway_refuse_mpi() {
	[ "$slipway_rank_count" != 1 ] || return 0
	case $slipway_mpi in
	openmpi) slipway_refuse "$slipway_file is linked with Open MPI, whose ranks $1 cannot start; $2" ;;
	*) slipway_refuse "$slipway_file is linked with MPICH or a relative of it, whose ranks $1 cannot start; $2" ;;
	esac
}

# slipway_bar FAMILY has MPI_Init of that family fail, where it would run as rank 0 of 1. That covers
# what ldd cannot see, such as Python's mpi4py.
slipway_bar() { [ "$slipway_rank_count" = 1 ] || export SLIPWAY_BARRED="${SLIPWAY_BARRED-} $1"; }

# Only ranks get the variables that do it, since a launcher may use PMI or PMIx itself. The MPI prints the value in its complaint.
slipway_apply_bars() {
	case ${SLIPWAY_BARRED-} in *mpich*) export PMI_PORT="${PMI_PORT-this-launcher-is-not-for-MPICH}" ;; esac
	case ${SLIPWAY_BARRED-} in *openmpi*) export PMIX_MCA_gds=this-launcher-is-not-for-Open-MPI ;; esac
	unset SLIPWAY_BARRED
}

slipway_launcher_rank() { slipway_apply_bars; }

# MPICH and Open MPI name the rank in MPI_COMM_WORLD. MVAPICH2 names it in the communicator that was aborted.
slipway_launcher_aborted() {
	LC_ALL=C sed -nE \
		-e 's/.*Abort\((-?[0-9]+)\) on node ([0-9]+) .*application called MPI_Abort.*/\2 \1/p' \
		-e 's/.*application called MPI_Abort\(MPI_COMM_WORLD, (-?[0-9]+)\) - process ([0-9]+).*/\2 \1/p' \
		-e '/MPI_ABORT was invoked on rank [0-9]+ in communicator/{s/.* on rank ([0-9]+) .*/\1/;h;}' \
		-e '/(with errorcode|Errorcode:) -?[0-9]+/{s/.*rrorcode:? (-?[0-9]+).*/\1/;H;x;s/\n/ /p;}' | head -n 1
}
