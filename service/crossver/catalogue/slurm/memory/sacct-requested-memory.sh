#!/bin/sh
# /// crossver
# title = "Does sacct's ReqMem say whether memory was asked for per CPU or per node?"
# link = "https://github.com/aws-samples/hpc-cost-simulator/pull/20"
# subject = "slurm"
# tags = ["sacct", "memory", "accounting", "parsed-output"]
#
# [slurm]
# memory = "4G"
# accounting = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "JobName|AllocCPUS|ReqMem\n--mem=500M|2|500Mn\n--mem-per-cpu=500M|2|500Mc\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "JobName|AllocCPUS|ReqMem\n--mem=500M|2|500M\n--mem-per-cpu=500M|2|1000M\n"
# stderr = ""
# ///
for request in --mem=500M --mem-per-cpu=500M; do
    sbatch --quiet --job-name="$request" --cpus-per-task=2 "$request" --wrap true
done
cluster settle
sacct -PX -S now-1hour -o JobName,AllocCPUS,ReqMem
