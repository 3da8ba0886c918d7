#!/bin/sh
# /// crossver
# title = "Does squeue show whether a job's memory is per CPU or per node?"
# link = "https://github.com/SchedMD/slurm/issues/115"
# subject = "slurm"
# tags = ["squeue", "scontrol", "memory", "parsed-output"]
#
# [slurm]
# memory = "4G"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING"]
# stdout = """
# --mem=500M: squeue 500M, scontrol MinMemoryNode=500M
# --mem-per-cpu=500M: squeue 500M, scontrol MinMemoryCPU=500M
# """
# stderr = ""
# ///
for request in --mem=500M --mem-per-cpu=500M; do
    job=$(sbatch --parsable --hold --cpus-per-task=2 "$request" --wrap true)
    echo "$request: squeue $(squeue -h -j "$job" -o %m), scontrol $(scontrol show job "$job" | grep -o 'MinMemory[^ ]*')"
done
