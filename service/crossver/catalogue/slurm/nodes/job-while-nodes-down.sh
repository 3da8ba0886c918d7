#!/bin/sh
# /// crossver
# title = "Is a job accepted while every node is down, and does it run once one is back?"
# subject = "slurm"
# tags = ["nodes", "down", "sbatch", "squeue"]
# timeout = 120
#
# [slurm]
# conf = { SlurmdTimeout = "8", MessageTimeout = "5" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "Submitted batch job <job>\nPENDING: ReqNodeNotAvail, UnavailableNodes:n1\nn1\n"
# stderr = ""
# ///
cluster stop n1 && cluster wait n1 'down*' 60 || exit 2
sbatch -o job.out --wrap hostname || exit
until squeue -h -o %r | grep -qv None; do sleep 0.2; done
squeue -h -o '%T: %r'
cluster start n1 || exit 2
cluster settle
cat job.out
