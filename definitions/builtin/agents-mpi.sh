#!/bin/sh
# Tells each MPI's launcher to keep to the job's host file, and to take agents-rsh.sh for its remote shell. Left to
# itself, it would ask the scheduler, which knows only of the whole allocation. A module may say otherwise, so this is
# read again just before a launcher starts.
#
# Launchers split their remote shell's command at blanks, and take no quotes. So it has no path in it, which also
# serves where the file system runs no programs. Only the job's first node has these variables, so no launcher may
# start its daemons as a tree.
#
# shellcheck disable=SC2016,SC2089,SC2090
export SLIPWAY_REMOTE_SHELL='eval . "$SLIPWAY_REMOTE_SCRIPT"'
slipway_words='-c $SLIPWAY_REMOTE_SHELL sh'

export HYDRA_RMK=user HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=/bin/sh HYDRA_LAUNCHER_EXTRA_ARGS="$slipway_words"

export I_MPI_HYDRA_BOOTSTRAP=rsh I_MPI_HYDRA_BOOTSTRAP_EXEC=/bin/sh I_MPI_HYDRA_BRANCH_COUNT=0
export I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS="$slipway_words"

# A daemon that detached itself would leave the scheduler's sight.
export OMPI_MCA_ras=^tm,lsf,gridengine OMPI_MCA_plm=rsh OMPI_MCA_plm_rsh_agent="/bin/sh $slipway_words"
export OMPI_MCA_plm_rsh_disable_qrsh=1 OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_orte_leave_session_attached=1
export PRTE_MCA_ras=^pbs,lsf,gridengine PRTE_MCA_plm=ssh PRTE_MCA_plm_ssh_agent="/bin/sh $slipway_words"
export PRTE_MCA_plm_ssh_disable_qrsh=1 PRTE_MCA_plm_ssh_no_tree_spawn=1 PRTE_MCA_prte_leave_session_attached=1

# Open MPI would take a node that the host file names once to have a slot for each core.
export OMPI_MCA_orte_set_default_slots=1 PRTE_MCA_prte_set_default_slots=1
