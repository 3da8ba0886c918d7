#!/bin/sh
# /// crossver
# title = "Which variable tells a job how much memory it has?"
# link = "https://github.com/galacticusorg/galacticus/pull/662"
# subject = "slurm"
# tags = ["sbatch", "memory", "environment"]
#
# [slurm]
# memory = "4G"
# gpus = 1
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED"]
# stdout = """
# --mem=1G: SLURM_MEM_PER_NODE=1024
# --mem=0: SLURM_MEM_PER_NODE=4096
# --mem-per-cpu=1G: SLURM_MEM_PER_CPU=1024
# --mem-per-gpu=1G: SLURM_MEM_PER_GPU=1024
# no request: SLURM_MEM_PER_CPU=2048
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED"]
# stdout = """
# --mem=1G: SLURM_MEM_PER_NODE=1024
# --mem=0: none
# --mem-per-cpu=1G: SLURM_MEM_PER_CPU=1024
# --mem-per-gpu=1G: SLURM_MEM_PER_GPU=1024
# no request: SLURM_MEM_PER_CPU=2048
# """
# stderr = ""
# ///
for request in --mem=1G --mem=0 --mem-per-cpu=1G --mem-per-gpu=1G ''; do
    # shellcheck disable=SC2086
    sbatch --quiet --gpus=1 $request -o found --wrap 'env | grep ^SLURM_MEM_ | sort'
    cluster settle
    echo "${request:-no request}: $(grep . found || echo none)"
done
