#!/bin/sh
# /// crossver
# title = "How does squeue's %b column show each way of asking for a GPU?"
# link = "https://github.com/OSC/ood_core/issues/870"
# subject = "slurm"
# tags = ["squeue", "gpus", "parsed-output"]
#
# [slurm]
# gpus = "a100:2"
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=gpu:2: gpu:2
# --gres=gpu:a100:2: gpu:a100:2
# --gpus-per-node=2: gpu:2
# --gpus=2: N/A
# --gpus-per-task=2: N/A
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=gpu:2: gres:gpu:2
# --gres=gpu:a100:2: gres:gpu:a100:2
# --gpus-per-node=2: gres:gpu:2
# --gpus=2: N/A
# --gpus-per-task=2: N/A
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=gpu:2: gres/gpu:2
# --gres=gpu:a100:2: gres/gpu:a100:2
# --gpus-per-node=2: gres/gpu:2
# --gpus=2: N/A
# --gpus-per-task=2: N/A
# """
# stderr = ""
# ///
for request in --gres=gpu:2 --gres=gpu:a100:2 --gpus-per-node=2 --gpus=2 --gpus-per-task=2; do
    sbatch --quiet --hold --ntasks=1 --job-name="$request" "$request" --wrap true
done
squeue -h -S i -o '%j: %b'
