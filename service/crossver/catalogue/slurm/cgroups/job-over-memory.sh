#!/bin/sh
# /// crossver
# title = "How does a job end that uses more memory than it asked for?"
# subject = "slurm"
# tags = ["vm", "cgroups", "memory", "srun", "sbatch", "exit-code", "error-text"]
#
# [slurm]
# cgroups = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["OUT_OF_MEMORY", "OUT_OF_MEMORY"]
# stdout = '''
# srun exits 1
# slurmstepd-n1: error: Detected 1 oom-kill event(s) in StepId=<job>.0 cgroup. Some of your processes may have been killed by the cgroup out-of-memory handler.
# srun: error: n1: task 0: Out Of Memory
# sbatch --wait exits 1
# slurmstepd-n1: error: Detected 1 oom-kill event(s) in StepId=<job-b>.batch cgroup. Some of your processes may have been killed by the cgroup out-of-memory handler.
# '''
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["OUT_OF_MEMORY", "OUT_OF_MEMORY"]
# stdout = '''
# srun exits 1
# slurmstepd-n1: error: Detected 1 oom-kill event(s) in StepId=<job>.0. Some of your processes may have been killed by the cgroup out-of-memory handler.
# srun: error: n1: task 0: Out Of Memory
# sbatch --wait exits 1
# slurmstepd-n1: error: Detected 1 oom-kill event(s) in StepId=<job-b>.batch. Some of your processes may have been killed by the cgroup out-of-memory handler.
# '''
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# exit_code = 0
# drained = false
# jobs = ["OUT_OF_MEMORY", "OUT_OF_MEMORY"]
# stdout = '''
# srun exits 1
# slurmstepd-n1: error: Detected 1 oom_kill event in StepId=<job>.0. Some of the step tasks have been OOM Killed.
# srun: error: n1: task 0: Out Of Memory
# sbatch --wait exits 1
# slurmstepd-n1: error: Detected 1 oom_kill event in StepId=<job-b>.batch. Some of the step tasks have been OOM Killed.
# '''
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 0
# drained = false
# jobs = ["OUT_OF_MEMORY", "OUT_OF_MEMORY"]
# stdout = '''
# srun exits 1
# [<time>] error: Detected 1 oom_kill event in StepId=<job>.0. Some of the step tasks have been OOM Killed.
# srun: error: n1: task 0: Out Of Memory
# sbatch --wait exits 1
# [<time>] error: Detected 1 oom_kill event in StepId=<job-b>.batch. Some of the step tasks have been OOM Killed.
# '''
# stderr = ""
# ///
# tail keeps its last line in memory, and this one never ends. srun and the node print in no fixed order.
srun --mem=40M tail /dev/zero 2>srun.err
echo "srun exits $?"
sort srun.err
sbatch --quiet --wait --mem=40M --output=job.out --wrap 'exec tail /dev/zero'
echo "sbatch --wait exits $?"
cluster settle
cat job.out
