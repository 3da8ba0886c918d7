#!/bin/sh
# /// crossver
# title = "Does a job whose output file cannot be opened drain the node?"
# subject = "slurm"
# tags = ["drain", "sbatch"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "the job never started\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the job ran\nSlurm made the folder\n"
# stderr = ""
# ///
sbatch --quiet -o logs/job.out --wrap 'touch started'
cluster settle
if [ -e started ]; then echo "the job ran"; else echo "the job never started"; fi
if [ -d logs ]; then echo "Slurm made the folder"; fi
