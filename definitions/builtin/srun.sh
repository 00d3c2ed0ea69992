#!/bin/sh
# Gives srun the MPI plugin that the program needs, unless the launch names one. It follows mpi.sh.
#
# shellcheck disable=SC2154,SC2034

# Sets slipway_plugin to the one that srun would use, and slipway_named if an option names it.
slipway_find_plugin() {
	slipway_plugin=${SLURM_MPI_TYPE-} slipway_named=''
	for slipway_option; do
		[ "$slipway_named" != next ] || slipway_plugin=$slipway_option slipway_named=1
		case $slipway_option in
		--mpi=*) slipway_plugin=${slipway_option#*=} slipway_named=1 ;;
		--mpi) slipway_named=next ;;
		esac
	done
	[ -n "$slipway_plugin" ] || slipway_plugin=$(scontrol show config </dev/null | sed -n 's/^MpiDefault *= *//p')
	# This is how Slurm 23.11 and later print none.
	[ "$slipway_plugin" != '(null)' ] || slipway_plugin=none
}

# Prints the plugin that the program's MPI needs. An MPICH that was built with Slurm's, Cray's or
# PMIx's own library is the site's to configure, and so is Intel MPI once it is told of one.
slipway_needed_plugin() {
	case $slipway_mpi:$slipway_libraries in
	openmpi:*) ! srun --mpi=list 2>&1 </dev/null | grep -qw pmix || echo pmix ;;
	mpich:*libpmi*.so*) ;;
	mpich:*) [ -n "${I_MPI_PMI_LIBRARY-}" ] || echo pmi2 ;;
	esac
}

slipway_launcher_start() {
	slipway_find_mpi
	slipway_find_plugin "$@"
	slipway_needed=$(slipway_needed_plugin)
	# An Open MPI may have been built for pmi2, and says so itself if it was not.
	case $slipway_needed:$slipway_named:$slipway_plugin in
	pmi2::none | pmi2::pmix* | pmix::none | pmix::pmi2)
		slipway_plugin=$slipway_needed
		slipway_launcher=$1
		shift
		set -- "$slipway_launcher" "--mpi=$slipway_plugin" "$@"
		;;
	pmi2:1:none | pmi2:1:pmix*) slipway_refuse_mpi "srun --mpi=$slipway_plugin" "leave out the attribute mpi, or set it to pmi2" ;;
	esac
	case $slipway_plugin in none | pmix*) [ -n "${I_MPI_PMI_LIBRARY-}" ] || slipway_bar mpich ;; esac
	case $slipway_plugin in none | pmi2) slipway_bar openmpi ;; esac
	slipway_start_ranks "$@"
}
