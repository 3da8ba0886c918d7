#!/bin/sh
# /// crossver
# title = "How does sbatch print a job's id, and does a warning share its stream?"
# link = "https://github.com/snakemake/snakemake-executor-plugin-slurm/issues/146"
# subject = "slurm"
# tags = ["sbatch", "parsed-output"]
#
# [slurm]
# nodes = 2
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING"]
# stdout = "Submitted batch job <job>\n<job-b>\n<job-c>\n"
# stderr = "sbatch: Warning: can't run 1 processes on 2 nodes, setting nnodes to 1\n"
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING"]
# stdout = "Submitted batch job <job>\n<job-b>\n<job-c>\n"
# stderr = "sbatch: warning: can't run 1 processes on 2 nodes, setting nnodes to 1\n"
# ///
sbatch --hold --wrap true
sbatch --hold --parsable --wrap true
# More nodes than tasks earns a warning.
sbatch --hold --parsable -N 2 -n 1 --wrap true
