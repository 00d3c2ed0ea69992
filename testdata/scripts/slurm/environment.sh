#!/bin/bash
#SBATCH --output=out
# expect: ^out: SLURM_JOB_NAME=job.sh$
@PROBE@
