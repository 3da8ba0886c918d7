#!/bin/sh
# /// crossver
# title = "Can a job that was submitted from another job run srun, when one has --mem and the other --mem-per-cpu?"
# link = "https://github.com/snakemake/snakemake/issues/2230"
# subject = "slurm"
# tags = ["sbatch", "srun", "error-text"]
#
# [slurm]
# node_options = "RealMemory=100"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "FAILED"]
# stdout = "srun: fatal: SLURM_MEM_PER_CPU, SLURM_MEM_PER_GPU, and SLURM_MEM_PER_NODE are mutually exclusive.\n"
# stderr = ""
# ///
sbatch --quiet --mem=10 --wrap "sbatch --mem-per-cpu=10 -o inner.out --wrap 'srun echo the step ran'"
cluster settle
cat inner.out
