#!/bin/bash
#SBATCH --job-name=train
#SBATCH --partition=gpu
#SBATCH --nodes=2
#SBATCH --gres=gpu:1
#SBATCH --mem=8G
#SBATCH --time=00:10:00

echo "$SLURM_JOB_NAME has $SLURM_JOB_NUM_NODES nodes in $SLURM_JOB_PARTITION"
srun hostname | sort
