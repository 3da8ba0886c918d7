#!/bin/sh
# /// crossver
# title = "Can a job with --ntasks-per-gpu and --cpus-per-task run srun?"
# link = "https://github.com/snakemake/snakemake-executor-plugin-slurm/issues/342"
# subject = "slurm"
# tags = ["sbatch", "srun", "gpus", "error-text"]
#
# [slurm]
# gpus = 1
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the step ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "srun: fatal: SLURM_TRES_PER_TASK is mutually exclusive with --ntasks-per-gpu and SLURM_NTASKS_PER_GPU\n"
# stderr = ""
# ///
sbatch --quiet --gres=gpu:1 --ntasks-per-gpu=1 --cpus-per-task=1 -o found --wrap 'srun -n1 echo the step ran' || exit
cluster settle
cat found
