#!/bin/sh
# /// crossver
# title = "Is a job that asks for more time than its QOS allows refused, or left waiting?"
# link = "https://github.com/BSC-ES/autosubmit/issues/2854"
# subject = "slurm"
# tags = ["sbatch", "accounting", "qos", "error-text"]
# user = "root"
#
# [slurm]
# qos = ["lenient", "strict"]
# conf = { AccountingStorageEnforce = "limits,qos" }
# users = ["alice"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = """
# with DenyOnLimit:
# sbatch: error: QOSMaxWallDurationPerJobLimit
# sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)
# without it:
# lenient PENDING QOSMaxWallDurationPerJobLimit
# """
# stderr = ""
# ///
sacctmgr -i modify qos lenient set MaxWall=5 >/dev/null
sacctmgr -i modify qos strict set MaxWall=5 Flags=DenyOnLimit >/dev/null
cluster settle
echo "with DenyOnLimit:"
cluster as alice sbatch --quiet --qos=strict --time=6 --wrap true 2>&1
echo "without it:"
cluster as alice sbatch --quiet --qos=lenient --time=6 --wrap true 2>&1
cluster settle
squeue -h -o '%q %T %r'
