#!/bin/sh
# /// crossver
# title = "Does sbatch accept a request for GPUs that is empty or zero?"
# link = "https://github.com/3dem/relion/issues/877"
# subject = "slurm"
# tags = ["sbatch", "gpus", "error-text"]
#
# [slurm]
# gpus = 1
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=: accepted
# --gres=none: Invalid generic resource (gres) specification
# --gres=gpu:0: accepted
# --gpus=: accepted
# --gpus=0: accepted
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = """
# --gres=: Invalid Trackable RESource (TRES) specification
# --gres=none: accepted
# --gres=gpu:0: accepted
# --gpus=: accepted
# --gpus=0: accepted
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING", "PENDING", "PENDING", "PENDING"]
# stdout = "--gres=: accepted\n--gres=none: accepted\n--gres=gpu:0: accepted\n--gpus=: accepted\n--gpus=0: accepted\n"
# stderr = ""
# ///
for request in --gres= --gres=none --gres=gpu:0 --gpus= --gpus=0; do
    answer=$(sbatch --hold "$request" --wrap true 2>&1) && answer=accepted
    echo "$request: ${answer##*: }"
done
