#!/bin/sh
#SBATCH --account=chemistry --ntasks=1 --cpus-per-task=4 --time=5
srun printenv SLURM_CPUS_PER_TASK
