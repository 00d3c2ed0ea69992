#!/bin/sh
# What all launchers share: which MPI a program links, how MPIs bind threads, and what they print when a rank aborts.
#
# There are three families. Open MPI learns its rank by PMIx. MPICH, MVAPICH and Intel MPI learn it by PMI. Cray's MPI
# learns it from PALS, ALPS or Slurm. A program that is offered the wrong one calls itself rank 0 of 1, and exits 0.
#
# shellcheck disable=SC2154,SC2034

# Sets slipway_mpi to openmpi, cray or mpich, and slipway_mpi_home to the folder above its library.
# Both are empty for a script, a static program, or another MPI.
slipway_find_mpi() {
	slipway_libraries=$(LC_ALL=C ldd "$slipway_executable" </dev/null)
	case $slipway_libraries in
	*libopen-pal*.so* | *'libmpi.so.40 '*) slipway_mpi=openmpi ;;
	*libpals.so* | *libalpslli.so*) slipway_mpi=cray ;;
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
	cray) slipway_refuse "$slipway_file is linked with Cray's MPI, whose ranks $1 cannot start; $2" ;;
	*) slipway_refuse "$slipway_file is linked with MPICH or a relative of it, whose ranks $1 cannot start; $2" ;;
	esac
}

# slipway_bar FAMILY has MPI_Init of that family fail, where it would run as rank 0 of 1. That covers
# what ldd cannot see, such as Python's mpi4py. The word "unserved" stands for each family that the
# launcher turns out not to serve, which shows only in the ranks.
slipway_bar() { [ "$slipway_rank_count" = 1 ] || export SLIPWAY_BARRED="${SLIPWAY_BARRED-} $1"; }

# Only ranks get the variables that do it, since a launcher may use PMI or PMIx itself. The MPI prints the value in its complaint.
slipway_apply_bars() {
	case ${SLIPWAY_BARRED-} in *unserved*)
		[ -n "${PMI_FD-}${I_MPI_PMI_LIBRARY-}" ] || slipway_bar mpich
		[ -n "${PMIX_NAMESPACE-}${OMPI_COMM_WORLD_RANK-}" ] || slipway_bar openmpi
		;;
	esac
	case ${SLIPWAY_BARRED-} in *mpich*) export PMI_PORT="${PMI_PORT-this-launcher-is-not-for-MPICH}" ;; esac
	case ${SLIPWAY_BARRED-} in *openmpi*) export PMIX_MCA_gds=this-launcher-is-not-for-Open-MPI ;; esac
	unset SLIPWAY_BARRED
}

# Keeps each MPI from binding a rank to fewer cores than it has threads. The arguments are the launcher's options.
# A binding that those or the job's variables ask for stands. Jobs that share a node of an allocation are bound by
# Slipway, and an MPI would put each on the same first cores.
slipway_make_room_for_threads() {
	[ "$slipway_threads" -gt 1 ] || [ -s "$slipway_dir/keeper.binding$slipway_suffix" ] || return 0
	# MVAPICH binds a rank to one core in MPI_Init, whichever launcher has started it.
	[ -n "${MV2_ENABLE_AFFINITY-}${MV2_CPU_MAPPING-}${MV2_CPU_BINDING_POLICY-}" ] || export MV2_ENABLE_AFFINITY=0
	[ -n "${MVP_ENABLE_AFFINITY-}${MVP_CPU_MAPPING-}${MVP_CPU_BINDING_POLICY-}" ] || export MVP_ENABLE_AFFINITY=0
	slipway_unbind_open_mpi "$@"
	[ ! -s "$slipway_dir/keeper.binding$slipway_suffix" ] || export I_MPI_PIN="${I_MPI_PIN:-0}"
	slipway_widen_intel_domains
}

# Open MPI binds each of a few ranks to one core.
slipway_unbind_open_mpi() {
	[ -z "${OMPI_MCA_hwloc_base_binding_policy-}${PRTE_MCA_hwloc_default_binding_policy-}" ] || return 0
	case "$* ${OMPI_MCA_rmaps_base_mapping_policy-} ${PRTE_MCA_rmaps_default_mapping_policy-}" in
	*-bind-to* | *:[Pp][Ee][=-]* | *-cpus-per-* | *-cpu-set* | *-cpu-list* | *rankfile* | *' -rf '*) return 0 ;;
	esac
	export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
}

# Intel MPI divides a node's CPUs evenly among its ranks, which is best unless the shares are too small.
# Left to itself, nproc would answer with OMP_NUM_THREADS.
slipway_widen_intel_domains() {
	[ -z "${I_MPI_PIN-}${I_MPI_PIN_DOMAIN-}${I_MPI_PIN_PROCESSOR_LIST-}" ] || return 0
	slipway_cpus=$(OMP_NUM_THREADS='' OMP_THREAD_LIMIT='' nproc 2>/dev/null) || return 0
	slipway_sharers=$((slipway_ranks_per_node > 0 ? slipway_ranks_per_node : slipway_rank_count))
	[ $((slipway_sharers * slipway_threads)) -le "$slipway_cpus" ] || export I_MPI_PIN_DOMAIN="$slipway_threads"
}

# Starts a launcher that may serve any family. Cray's MPI is served by other means than the bars look for.
slipway_start_any_mpi() {
	slipway_find_mpi
	[ "$slipway_mpi" = cray ] || slipway_bar unserved
	slipway_make_room_for_threads "$@"
	slipway_start_ranks "$@"
}

slipway_launcher_start() { slipway_start_any_mpi "$@"; }
slipway_launcher_rank() { slipway_apply_bars; }

# MPICH and Open MPI name the rank in MPI_COMM_WORLD. MVAPICH2 names it in the communicator that was aborted.
slipway_launcher_aborted() {
	LC_ALL=C sed -nE \
		-e 's/.*Abort\((-?[0-9]+)\) on node ([0-9]+) .*application called MPI_Abort.*/\2 \1/p' \
		-e 's/.*application called MPI_Abort\(MPI_COMM_WORLD, (-?[0-9]+)\) - process ([0-9]+).*/\2 \1/p' \
		-e '/MPI_ABORT was invoked on rank [0-9]+ in communicator/{s/.* on rank ([0-9]+) .*/\1/;h;}' \
		-e '/(with errorcode|Errorcode:) -?[0-9]+/{s/.*rrorcode:? (-?[0-9]+).*/\1/;H;x;s/\n/ /p;}' | head -n 1
}
