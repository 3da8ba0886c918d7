#!/bin/sh
# /// crossver
# title = "Which ways of writing a size does --mem accept?"
# link = "https://github.com/CoBrALab/qbatch/pull/245"
# subject = "slurm"
# tags = ["sbatch", "memory", "error-text"]
#
# [slurm]
# memory = "4G"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# 2048: 2G
# 2g: 2G
# 2GB: 2G
# 2GiB: sbatch: error: Invalid --mem specification
# 1.5G: sbatch: error: Invalid --mem specification
# 512K: 1M
# """
# stderr = ""
# ///
for size in 2048 2g 2GB 2GiB 1.5G 512K; do
    answer=$(sbatch --parsable --hold --mem="$size" --wrap true 2>&1) && answer=$(squeue -h -j "$answer" -o %m)
    echo "$size: $answer"
done
