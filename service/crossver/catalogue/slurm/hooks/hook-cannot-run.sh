#!/bin/sh
# /// crossver
# title = "Does a prolog or epilog that has gone missing drain the node?"
# label = "${HOOK} is deleted"
# subject = "slurm"
# tags = ["drain", "prolog", "epilog"]
# user = "root"
# setup = "cp /bin/true hook"
#
# [params]
# HOOK = ["Prolog", "Epilog"]
#
# [slurm]
# conf_lines = ["${HOOK}=/case/hook"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "Prolog" }
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "the job never started\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "Epilog" }
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "the job ran\n"
# stderr = ""
# ///
rm hook
sbatch --quiet --wrap 'touch started'
cluster settle
if [ -e started ]; then echo "the job ran"; else echo "the job never started"; fi
