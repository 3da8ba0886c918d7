#!/bin/sh
# /// crossver
# title = "Does squeue -j list a job that has ended, and what does it exit with?"
# link = "https://github.com/broadinstitute/cromwell/issues/5400"
# subject = "slurm"
# tags = ["squeue", "parsed-output", "exit-code"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = """
# by default: exits 0
# <job>|F|FAILED|NonZeroExitCode
# with -t all: exits 0
# JobState=FAILED
# Reason=NonZeroExitCode
# ExitCode=3:0
# """
# stderr = ""
# ///
job=$(sbatch --parsable --wrap 'exit 3')
cluster settle
squeue -h -j "$job" -o '%i|%t|%T|%r'
echo "by default: exits $?"
squeue -h -j "$job" -t all -o '%i|%t|%T|%r'
echo "with -t all: exits $?"
scontrol show job "$job" | grep -oE '\b(JobState|Reason|ExitCode)=[^ ]+'
