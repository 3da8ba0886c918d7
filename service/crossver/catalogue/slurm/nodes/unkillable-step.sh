#!/bin/sh
# /// crossver
# title = "What becomes of the node when a cancelled job hangs on a file system and cannot be killed?"
# subject = "slurm"
# tags = ["vm", "cgroups", "drain", "nodes", "scancel", "error-text"]
# user = "root"
# include = ["hung-mount.c"]
# build = "gcc -o hung-mount hung-mount.c"
# timeout = 240
#
# [slurm]
# cgroups = true
# conf = { KillWait = "2", UnkillableStepTimeout = "25", MessageTimeout = "5" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# exit_code = 0
# drained = true
# jobs = ["CANCELLED"]
# stdout = '''
# while the process hangs: drained, Kill task failed
# slurmstepd-n1: error: *** JOB <job> STEPD TERMINATED ON n1 AT <time> DUE TO JOB NOT ENDING WITH SIGNALS ***
# '''
# stderr = ""
#
# [[expect]]  # The node stays completing until the file system lets go. It was not drained after 229 s either.
# on = "slurm@26.05"
# exit_code = 0
# drained = false
# jobs = ["CANCELLED"]
# stdout = "while the process hangs: completing, none\n"
# stderr = ""
# ///
./hung-mount &
server=$!
until [ -e mounted ]; do sleep 1; done
job=$(sbatch --parsable --output=job.out --wrap 'exec cat /mnt/file')
until [ -e asked ]; do sleep 1; done
scancel "$job"
# This is well past KillWait and UnkillableStepTimeout together.
cluster wait n1 drained 45
sinfo -h -o 'while the process hangs: %T, %E'
kill "$server"
cluster settle
sed -n /TERMINATED/p job.out
