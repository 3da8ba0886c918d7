#!/bin/sh
# /// crossver
# title = "Does a job run to its end and leave its node idle?"
# subject = "slurm"
# tags = ["srun"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "n1\n"
# stderr = ""
# ///
srun hostname
