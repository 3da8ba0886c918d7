#!/bin/sh
# /// crossver
# title = "Where does job_submit.lua find each way of asking for a GPU?"
# link = "https://github.com/outerloop-science/outerloop/pull/176"
# subject = "slurm"
# tags = ["sbatch", "gpus", "job-submit"]
# include = ["gpu-fields.lua"]
#
# [slurm]
# gpus = 1
# job_submit = "gpu-fields.lua"
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=gpu:1: sbatch: gres=gpu:1 tres_per_node=gpu:1
# --gpus-per-node=1: sbatch: gres=gpu:1 tres_per_node=gpu:1
# --gpus=1: sbatch: tres_per_job=gpu:1
# --gpus-per-task=1: sbatch: tres_per_task=gpu:1
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=gpu:1: sbatch: gres=gres:gpu:1 tres_per_node=gres:gpu:1
# --gpus-per-node=1: sbatch: gres=gres:gpu:1 tres_per_node=gres:gpu:1
# --gpus=1: sbatch: tres_per_job=gres:gpu:1
# --gpus-per-task=1: sbatch: tres_per_task=gres:gpu:1
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=gpu:1: sbatch: gres=gres/gpu:1 tres_per_node=gres/gpu:1
# --gpus-per-node=1: sbatch: gres=gres/gpu:1 tres_per_node=gres/gpu:1
# --gpus=1: sbatch: tres_per_job=gres/gpu:1
# --gpus-per-task=1: sbatch: tres_per_task=gres/gpu=1
# """
# stderr = ""
# ///
for request in --gres=gpu:1 --gpus-per-node=1 --gpus=1 --gpus-per-task=1; do
    echo "$request: $(sbatch --hold --ntasks=1 "$request" --wrap true 2>&1 >/dev/null)"
done
