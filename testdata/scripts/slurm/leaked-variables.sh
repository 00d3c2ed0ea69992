#!/bin/bash
#SBATCH --output=out
#SBATCH --partition=short-1.q
#SBATCH --cpus-per-task=2
# A step or a job that this script starts inherits whatever is set here.
env | grep -E '^(SBATCH_|SRUN_|SLURM_OPEN_MODE|OMP_)' | sort
