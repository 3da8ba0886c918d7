#!/bin/sh
# /// crossver
# title = "Which of Slurm's variables does a batch job find set?"
# subject = "slurm"
# tags = ["sbatch", "parsed-output"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stderr = ""
# stdout_has = ["SLURM_JOB_ID", "SLURM_JOBID", "SLURM_CPUS_PER_TASK", "SLURM_NTASKS", "SLURM_SUBMIT_DIR"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# stdout_has = ["SLURM_NODE_ALIASES", "SLURM_WORKING_CLUSTER"]
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# stdout_has = ["SLURM_JOB_START_TIME", "SLURM_JOB_END_TIME", "SLURM_TRES_PER_TASK"]
#
# [[expect]]
# on = "slurm@26.05"
# stdout_has = ["SLURM_JOB_SLUID", "SLURM_STEP_ID"]
# ///
#SBATCH --ntasks=1 --cpus-per-task=2
env | grep -oE '^(SLURM|SRUN)[A-Z_]*' | sort | xargs -n 4
