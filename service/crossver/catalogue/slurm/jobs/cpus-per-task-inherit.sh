#!/bin/sh
# /// crossver
# title = "Does srun inherit --cpus-per-task from its job?"
# link = "https://github.com/reframe-hpc/reframe/issues/2655"
# subject = "slurm"
# tags = ["srun", "sbatch"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "srun: cpus-per-task       : 2\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "srun was given no cpus-per-task\n"
# stderr = ""
# ///
sbatch --quiet -n 1 -c 2 -o job.out --wrap 'srun -v true'
cluster settle
grep -E '^srun: cpus-per-task +:' job.out || echo "srun was given no cpus-per-task"
