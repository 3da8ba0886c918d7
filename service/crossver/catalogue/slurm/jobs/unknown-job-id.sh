#!/bin/sh
# /// crossver
# title = "What do squeue, scontrol and scancel say about a job that the controller does not know?"
# link = "https://github.com/riga/law/pull/125"
# subject = "slurm"
# tags = ["squeue", "scontrol", "scancel", "error-text", "exit-code"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# slurm_load_jobs error: Invalid job id specified
# squeue -h -j 7: exits 1
# squeue -h -j 7,8: exits 0
# slurm_load_jobs error: Invalid job id specified
# scontrol show job 7: exits 1
# Invalid job id specified for job 7
# slurm_suspend error: Invalid job id specified
# scontrol release 7: exits 1
# scancel 7: exits 0
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# slurm_load_jobs error: Invalid job id specified
# squeue -h -j 7: exits 1
# squeue -h -j 7,8: exits 0
# slurm_load_jobs error: Invalid job id specified
# scontrol show job 7: exits 1
# Invalid job id specified for job 7
# slurm_suspend error:Invalid job id specified
# scontrol release 7: exits 1
# scancel 7: exits 0
# """
# stderr = ""
# ///
exec 2>&1
for call in 'squeue -h -j 7' 'squeue -h -j 7,8' 'scontrol show job 7' 'scontrol release 7' 'scancel 7'; do
    $call
    echo "$call: exits $?"
done
