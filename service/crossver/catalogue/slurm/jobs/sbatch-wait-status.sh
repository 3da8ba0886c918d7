#!/bin/sh
# /// crossver
# title = "What does sbatch --wait exit with when the job fails or is killed?"
# label = "the job runs ${JOB}"
# subject = "slurm"
# tags = ["sbatch", "exit-code"]
#
# [params]
# JOB = ["exit 3", "kill -KILL $$", "scancel $SLURM_JOB_ID; exec sleep 300"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { JOB = "exit 3" }
# exit_code = 3
# drained = false
# jobs = ["FAILED"]
# stdout = "<job>\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { JOB = "kill -KILL $$" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "<job>\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { JOB = "scancel $SLURM_JOB_ID; exec sleep 300" }
# exit_code = 1
# drained = false
# jobs = ["CANCELLED"]
# stdout = "<job>\n"
# stderr = ""
# ///
sbatch --wait --parsable --wrap "$JOB"
