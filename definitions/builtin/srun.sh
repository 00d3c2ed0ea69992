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

slipway_offered() { ! srun --mpi=list 2>&1 </dev/null | grep -qw "$1" || echo "$1"; }

# Prints the plugin that the program's MPI needs, if slipway_plugin will not do. An MPICH or an Intel MPI that uses a
# PMI library from outside is the site's to configure, unless the site has chosen no plugin at all.
slipway_better_plugin() {
	case $slipway_mpi:$slipway_plugin:$slipway_libraries${I_MPI_PMI_LIBRARY-} in
	openmpi:pmix* | cray:cray_shasta:* | cray:pmi2:* | mpich:pmi2:*) ;;
	openmpi:* | mpich:none:*libpmix*) slipway_offered pmix ;;
	cray:*libpals*) slipway_offered cray_shasta ;;
	mpich:none:*libpmi2*) echo pmi2 ;;
	mpich:*libpmi*) ;;
	mpich:*) echo pmi2 ;;
	esac
}

slipway_launcher_start() {
	slipway_find_mpi
	slipway_find_plugin "$@"
	slipway_better=$(slipway_better_plugin)
	# An Open MPI may have been built for the plugin that the launch names, and says so itself if it was not.
	case $slipway_named:$slipway_better in
	:?*)
		slipway_launcher=$1
		shift
		set -- "$slipway_launcher" "--mpi=$slipway_better" "$@"
		;;
	1:pmi2 | 1:cray_shasta)
		slipway_refuse_mpi "srun --mpi=$slipway_plugin" "leave out the attribute mpi, or set it to $slipway_better"
		;;
	esac
	# Unlike other launchers, srun gives its input to every rank.
	case " $* " in
	*' --input'* | *' -i'*) slipway_leave_input_to_launcher ;;
	*) slipway_give_input_to_all ;;
	esac
	slipway_start_any_mpi "$@"
}
