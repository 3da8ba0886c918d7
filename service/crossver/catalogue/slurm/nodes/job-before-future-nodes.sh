#!/bin/sh
# /// crossver
# title = "Is a job accepted that needs more FUTURE nodes than have registered?"
# subject = "slurm"
# tags = ["nodes", "future", "sbatch"]
# timeout = 120
#
# [slurm]
# nodes = 2
# started = 1
# registration = "future"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = """
# n1 idle
# Submitted batch job <job>
# PENDING: Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions
# COMPLETED: None
# """
# stderr = ""
# ///
sinfo -h -N -o '%N %T'
sbatch -N 2 --wrap true || exit
cluster settle
squeue -h -o '%T: %r'
cluster start n2 || exit 2
cluster settle
squeue -h -t all -o '%T: %r'
