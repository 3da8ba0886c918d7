#!/bin/sh
# /// crossver
# title = "With --gpus-per-task, does each task see only its own GPU?"
# link = "https://github.com/NERSC/sc21-dl-tutorial/pull/17"
# subject = "slurm"
# tags = ["srun", "gpus", "environment"]
#
# [slurm]
# gpus = 2
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "--gpus-per-task=1:\n0: 0,1\n1: 0,1\n--gpus-per-node=2:\n0: 0,1\n1: 0,1\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "--gpus-per-task=1:\n0: 0\n1: 1\n--gpus-per-node=2:\n0: 0,1\n1: 0,1\n"
# stderr = ""
# ///
for request in --gpus-per-task=1 --gpus-per-node=2; do
    echo "$request:"
    srun --quiet --label --nodes=1 --ntasks=2 "$request" printenv CUDA_VISIBLE_DEVICES | sort
    cluster settle
done
