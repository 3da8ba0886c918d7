#!/bin/sh
# /// crossver
# title = "How does squeue list a job array that is waiting?"
# subject = "slurm"
# tags = ["squeue", "parsed-output"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = """
#              JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)
#   <job>_[1-3,7%2]       all    sweep   tester PD       0:00      1 (JobHeldUser)
# <job>_[1-3,7%2]|<job>|1-3,7%2|PENDING
# <job>_1|<job>|1|PENDING
# <job>_2|<job>|2|PENDING
# <job>_3|<job>|3|PENDING
# <job>_7|<job>|7|PENDING
# """
# stderr = ""
# ///
sbatch --quiet --hold --array=1-3,7%2 --job-name=sweep --wrap true
squeue
squeue -h -o '%i|%F|%K|%T'
squeue -h --array -o '%i|%F|%K|%T'
