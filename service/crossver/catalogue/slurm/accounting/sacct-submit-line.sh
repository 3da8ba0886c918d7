#!/bin/sh
# /// crossver
# title = "Does sacct keep a job on one line when its command had a line break?"
# link = "https://github.com/troycomi/reportseff/issues/63"
# subject = "slurm"
# tags = ["sacct", "accounting", "parsed-output"]
#
# [slurm]
# accounting = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 1
# drained = false
# jobs = ["COMPLETED"]
# stdout = ""
# stderr = "sacct: error: Invalid field requested: \"SubmitLine\"\n"
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "<job>|sbatch --parsable --wrap echo one\necho two|COMPLETED\n"
# stderr = ""
# ///
job=$(sbatch --parsable --wrap 'echo one
echo two')
cluster settle
sacct -nPX -j "$job" -o JobID,SubmitLine,State
