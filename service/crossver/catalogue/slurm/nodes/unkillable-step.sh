#!/bin/sh
# /// crossver
# title = "What becomes of the node when a cancelled job hangs on a file system and cannot be killed?"
# subject = "slurm"
# tags = ["vm", "cgroups", "drain", "nodes", "scancel", "error-text"]
# user = "root"
# include = ["hung-mount.c"]
# build = "gcc -o hung-mount hung-mount.c"
# timeout = 120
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
# the job ends while its process hangs
# slurmstepd-n1: error: *** JOB <job> STEPD TERMINATED ON n1 AT <time> DUE TO JOB NOT ENDING WITH SIGNALS ***
# '''
# stderr = ""
# ///
./hung-mount &
server=$!
until [ -e mounted ]; do sleep 1; done
job=$(sbatch --parsable --output=job.out --wrap 'exec cat /mnt/file')
until [ -e asked ]; do sleep 1; done
scancel "$job"
until [ "$(sinfo -h -o %E)" != none ]; do sleep 5; done
if cluster wait n1 drained 10; then echo 'the job ends while its process hangs'; else echo 'the job waits for its process'; fi
kill "$server"
cluster settle
grep -h TERMINATED job.out
