#!/bin/sh
# /// crossver
# title = "Does --exclusive give a job all of its node's memory?"
# link = "https://github.com/chapel-lang/chapel/pull/13667"
# subject = "slurm"
# tags = ["sbatch", "memory"]
#
# [slurm]
# memory = "4G"
# conf = { DefMemPerCPU = 500 }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED", "COMPLETED"]
# stdout = """
# --exclusive: RealMemory=4096 AllocMem=1000
# --exclusive --mem=1G: RealMemory=4096 AllocMem=1024
# --exclusive --mem=0: RealMemory=4096 AllocMem=4096
# """
# stderr = ""
# ///
for request in '--exclusive' '--exclusive --mem=1G' '--exclusive --mem=0'; do
    # shellcheck disable=SC2086
    sbatch --quiet $request -o found --wrap 'scontrol show node n1'
    cluster settle
    echo "$request: $(grep -o 'RealMemory=[0-9]* AllocMem=[0-9]*' found)"
done
