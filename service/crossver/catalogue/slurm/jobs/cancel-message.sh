#!/bin/sh
# /// crossver
# title = "What does a cancelled job find in its log?"
# subject = "slurm"
# tags = ["scancel", "error-text"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# exit_code = 0
# drained = false
# jobs = ["CANCELLED"]
# stdout = "slurmstepd-n1: error: *** JOB <job> ON n1 CANCELLED AT <time> ***\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 0
# drained = false
# jobs = ["CANCELLED"]
# stdout = "[<time>] error: *** JOB <job> ON n1 CANCELLED AT <time> DUE to SIGNAL Terminated ***\n"
# stderr = ""
# ///
job=$(sbatch --parsable -o job.out --wrap 'touch started; exec sleep 300')
until [ -e started ]; do sleep 0.2; done
scancel "$job"
cluster settle
grep CANCELLED job.out
