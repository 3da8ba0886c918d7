#!/bin/sh
# /// crossver
# title = "How does sacct spell the state of a cancelled job?"
# link = "https://github.com/NVIDIA/cloudai/pull/461"
# subject = "slurm"
# tags = ["sacct", "accounting", "parsed-output"]
#
# [slurm]
# accounting = true
# conf_lines = ["PartitionName=closed Nodes=n1 State=DOWN"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["CANCELLED"]
# stdout = "in columns: CANCELLED+\nwith --parsable2: CANCELLED by 1000\n"
# stderr = ""
# ///
job=$(sbatch --parsable --partition=closed --wrap true)
scancel "$job"
cluster settle
echo "in columns: $(sacct -nX -j "$job" -o State | xargs)"
echo "with --parsable2: $(sacct -nX -j "$job" -o State --parsable2)"
