#!/bin/sh
# Starts an mpiexec that suits the program, and gives all ranks the job's environment. It follows mpi.sh.
#
# shellcheck disable=SC2154,SC2034,SC2013

# PBS installs an mpiexec of its own, which answers --version itself, and hands all else to the next mpiexec in PATH.
# Within a job, that is the PATH from which the job was submitted.
slipway_version_behind_pbs() (
	IFS=:
	set -f
	for slipway_folder in ${PBS_O_PATH:-$PATH}; do
		[ -x "$slipway_folder/mpiexec" ] || continue
		slipway_version=$("$slipway_folder/mpiexec" --version 2>&1 </dev/null)
		case $slipway_version in pbs_version*) continue ;; esac
		printf '%s\n' "$slipway_version"
		exit
	done
	echo pbs_version
)

# Sets slipway_family to that of a launcher. It is empty for a site's own, which is trusted.
slipway_ask_family() {
	slipway_family=''
	case ${1##*/} in mpiexec* | mpirun | mpirun.* | orterun) ;; *) return 0 ;; esac
	slipway_version=$("$1" --version 2>&1 </dev/null)
	case $slipway_version in pbs_version*) slipway_version=$(slipway_version_behind_pbs) ;; esac
	case $slipway_version in
	*'Open MPI'* | *OpenRTE* | *open-mpi*) slipway_family=openmpi ;;
	*HYDRA* | *'Intel(R) MPI'*) slipway_family=mpich ;;
	'mpiexec version '[0-9]*) slipway_family=cray ;;
	esac
}

# Succeeds unless the launcher is known to be of another family than the program. Cray's PALS also
# starts an MPI that uses a PMI library from outside.
slipway_suits() {
	case $slipway_family:$slipway_libraries${I_MPI_PMI_LIBRARY-} in cray:*libpmi*) return 0 ;; esac
	[ -z "$slipway_family" ] || [ -z "$slipway_mpi" ] || [ "$slipway_family" = "$slipway_mpi" ]
}

# Succeeds if the launcher belongs to no known MPI, and the scheduler's own is the better guess. That goes for Cray's
# MPI, and for PBS's mpiexec with nothing behind it.
slipway_is_doubtful() {
	[ -z "$slipway_family" ] && { [ "$slipway_mpi" = cray ] || [ "$slipway_version" = pbs_version ]; }
}

# Sets slipway_launcher to the one of the program's own MPI: beside its library, under Debian's
# name for it, or further down PATH. The last is how Intel MPI's is found.
slipway_find_own_launcher() {
	[ -n "$slipway_mpi" ] || return 1
	for slipway_candidate in "${slipway_mpi_home:-/none}/bin/$1" "$1.$slipway_mpi" "$1" mpiexec.hydra; do
		slipway_pick "$slipway_candidate" || continue
		slipway_ask_family "$slipway_found"
		[ "$slipway_family" = "$slipway_mpi" ] || continue
		slipway_launcher=$slipway_found
		return 0
	done
	return 1
}

# Over ssh, Open MPI passes on only the variables that start with OMPI_. Its option -x would also
# replace what a scheduler has set for each node, such as its GPUs, and a file would store secrets.
# The arguments are the launcher's options, in which -x NAME=VALUE has the last word.
slipway_pack_environment() {
	# Called by its path, Open MPI offers its libraries to a program that cannot find them.
	case $slipway_launcher:$slipway_libraries in /*/bin/*'=> not found'*)
		export LD_LIBRARY_PATH="${slipway_launcher%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
		;;
	esac
	for slipway_name in $(awk 'BEGIN { for (name in ENVIRON) if (name ~ /^[A-Za-z_][A-Za-z0-9_]*$/) print name }'); do
		case $slipway_name in OMPI_* | PMIX_* | SSH_* | PWD | OLDPWD | SHLVL | SHELLOPTS | BASHOPTS | UID | EUID | PPID | AWK*PATH | _) continue ;; esac
		case " $* " in *" -x $slipway_name="*) continue ;; esac
		eval "export OMPI_SLIPWAY_$slipway_name=\"\${$slipway_name-}\""
	done
	# shellcheck disable=SC3045,SC2155
	[ -z "${BASH-}" ] || export OMPI_SLIPWAY_slipway_functions="$(export -pf)"
}

# A rank that has inherited the environment takes back only the paths, which Open MPI changes on some nodes.
slipway_unpack_environment() {
	[ -n "${OMPI_SLIPWAY_SLIPWAY_JOB-}" ] || return 0
	slipway_inherited=''
	[ "${SLIPWAY_JOB-}" != "$slipway_mark" ] || slipway_inherited=1
	for slipway_name in $(awk 'BEGIN { for (name in ENVIRON) if (name ~ /^OMPI_SLIPWAY_[A-Za-z0-9_]+$/) print name }'); do
		case $slipway_inherited:${slipway_name#OMPI_SLIPWAY_} in
		*:PATH | *:LD_LIBRARY_PATH | :*) eval "export ${slipway_name#OMPI_SLIPWAY_}=\"\$$slipway_name\"" ;;
		esac
		unset "$slipway_name"
	done
	eval "${slipway_functions-}"
	unset slipway_functions
}

slipway_launcher_rank() {
	slipway_unpack_environment
	slipway_apply_bars
}

# Only the plain names mpiexec and mpirun stand for any MPI's: the options may be one MPI's alone.
slipway_choose_launcher() {
	slipway_launcher=$1 slipway_family='' slipway_version='' slipway_present=''
	if slipway_pick "$1"; then
		slipway_present=1
		slipway_ask_family "$1"
		! slipway_is_doubtful || slipway_fall_back
		! slipway_suits || return 0
	fi
	case $1 in
	mpiexec | mpirun)
		! slipway_find_own_launcher "$1" || return 0
		slipway_fall_back
		[ -n "$slipway_present" ] || return 0
		slipway_ask_family "$1"
		slipway_refuse_mpi "the $1 in PATH" \
			"load the module of that MPI, choose its own launcher, such as mvapich2, or build the program again"
		;;
	*) [ -z "$slipway_present" ] || slipway_refuse_mpi "$1" "choose the launcher mpiexec, or build the program again" ;;
	esac
}

# These are the options of pals.toml. As variables, they give way to the launch's own options.
slipway_place_by_pals() {
	[ "$slipway_ranks_per_node" = 0 ] || export PALS_PPN="${PALS_PPN:-$slipway_ranks_per_node}"
	[ "$slipway_threads" = 1 ] || export PALS_DEPTH="$slipway_threads" PALS_CPU_BIND="${PALS_CPU_BIND:-depth}"
}

# Succeeds if the launcher is Intel's, and the scheduler has a file with a line for each rank. Intel's Hydra
# ignores HYDRA_HOST_FILE, and would put a rank on each of the cores that are meant for threads.
slipway_needs_machine_file() {
	case " $* " in *' -f '* | *' -host'* | *' -machine'*) return 1 ;; esac
	case $slipway_version in *'Intel(R) MPI'*) [ -n "${HYDRA_HOST_FILE-}" ] ;; *) false ;; esac
}

# Succeeds if Open MPI is to put one rank on each host of a file. Where it knows the scheduler, a host that the file
# names only once keeps a slot for each core, and would get all ranks.
slipway_needs_map_by_node() {
	case " $* " in *-map-by* | *pernode* | *' -N '* | *rankfile* | *' -rf '*) return 1 ;; esac
	[ "$slipway_family:$slipway_ranks_per_node" = openmpi:1 ] && [ -n "${OMPI_MCA_orte_default_hostfile-}" ]
}

slipway_launcher_start() {
	# Within an allocation, this file says how to reach the other nodes, whatever a module has said since.
	# shellcheck source=/dev/null
	[ -z "${SLIPWAY_MPI_SETUP-}" ] || . "$SLIPWAY_MPI_SETUP"
	slipway_find_mpi
	slipway_choose_launcher "$1"
	shift
	slipway_make_room_for_threads "$@"
	case " $* " in *-stdin[' =']* | *' -s '*) slipway_leave_input_to_launcher ;; esac
	! slipway_needs_machine_file "$@" || set -- -machinefile "$HYDRA_HOST_FILE" "$@"
	! slipway_needs_map_by_node "$@" || set -- --map-by node "$@"
	case $slipway_family in
	mpich) slipway_bar openmpi ;;
	openmpi)
		slipway_bar mpich
		slipway_pack_environment "$@"
		;;
	cray) slipway_place_by_pals ;;
	esac
	case $slipway_family:$slipway_mpi in mpich:* | openmpi:* | *:cray) ;; *) slipway_bar unserved ;; esac
	slipway_start_ranks "$slipway_launcher" "$@"
}
