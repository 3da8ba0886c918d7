#!/bin/sh
# /// crossver
# title = "Which reasons does squeue give for jobs that cannot start?"
# subject = "slurm"
# tags = ["squeue", "parsed-output"]
#
# [slurm]
# conf_lines = ["PartitionName=short Nodes=n1 MaxTime=1", "PartitionName=closed Nodes=n1 State=DOWN"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["FAILED", "PENDING", "PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# after-a-failure: DependencyNeverSatisfied
# held: JobHeldUser
# tomorrow: BeginTime
# too-long: PartitionTimeLimit
# partition-down: PartitionDown
# """
# stderr = ""
# ///
failed=$(sbatch --parsable --wrap false)
sbatch --quiet -J after-a-failure --dependency="afterok:$failed" --wrap true
sbatch --quiet -J held --hold --wrap true
sbatch --quiet -J tomorrow --begin=now+1day --wrap true
sbatch --quiet -J too-long --partition=short --time=10 --wrap true
sbatch --quiet -J partition-down --partition=closed --wrap true
cluster settle
squeue -h -S i -o '%j: %r'
