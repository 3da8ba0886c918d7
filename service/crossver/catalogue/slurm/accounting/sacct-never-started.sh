#!/bin/sh
# /// crossver
# title = "Which start time and time limit does sacct give a job that was cancelled before it started?"
# link = "https://github.com/neilmunday/slurm-mail/issues/50"
# subject = "slurm"
# tags = ["sacct", "accounting", "parsed-output"]
#
# [slurm]
# accounting = true
# conf_lines = ["PartitionName=closed Nodes=n1 State=DOWN"]
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["CANCELLED"]
# stdout = "Start|End|Timelimit|TimelimitRaw|NodeList\n<time>|<time>|Partition_Limit|Partition_Limit|None assigned\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["CANCELLED"]
# stdout = "Start|End|Timelimit|TimelimitRaw|NodeList\nNone|<time>|Partition_Limit|Partition_Limit|None assigned\n"
# stderr = ""
# ///
job=$(sbatch --parsable --partition=closed --wrap true)
cluster settle
scancel "$job"
cluster settle
sacct -PX -j "$job" -o Start,End,Timelimit,TimelimitRaw,NodeList
