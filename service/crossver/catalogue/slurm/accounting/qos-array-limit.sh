#!/bin/sh
# /// crossver
# title = "Does each task of an array count against a limit on submitted jobs?"
# link = "https://github.com/marbl/canu/issues/1218"
# subject = "slurm"
# tags = ["sbatch", "accounting", "qos", "error-text"]
# user = "root"
#
# [slurm]
# accounting = true
# conf = { AccountingStorageEnforce = "limits,qos" }
# users = ["alice"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = """
# --array=1-3%1:
# sbatch: error: QOSMaxSubmitJobPerUserLimit
# sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)
# --array=1-2:
# Submitted batch job <job>
# """
# stderr = ""
# ///
sacctmgr -i modify qos normal set MaxSubmitJobsPerUser=2 >/dev/null
cluster settle
for tasks in 1-3%1 1-2; do
    echo "--array=$tasks:"
    cluster as alice sbatch --hold --array="$tasks" --wrap true 2>&1
done
