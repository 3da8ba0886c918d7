#!/bin/sh
# /// crossver
# title = "How does sacct list a job array that is waiting?"
# link = "https://github.com/ycrc/seff-array/issues/15"
# subject = "slurm"
# tags = ["sacct", "accounting", "parsed-output"]
#
# [slurm]
# accounting = true
# conf_lines = ["PartitionName=closed Nodes=n1 State=DOWN"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = "<job>_[1-3%2]|PENDING\nwith --array:\nsacct: unrecognized option '--array'\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = "<job>_[1-3%2]|PENDING\nwith --array:\n<job>_1|PENDING\n<job>_2|PENDING\n<job>_3|PENDING\n"
# stderr = ""
# ///
job=$(sbatch --parsable --partition=closed --array=1-3%2 --wrap true)
cluster settle
sacct -nPX -j "$job" -o JobID,State
echo "with --array:"
sacct -nPX -j "$job" -o JobID,State --array 2>&1 | head -n 3
