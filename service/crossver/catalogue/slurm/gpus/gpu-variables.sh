#!/bin/sh
# /// crossver
# title = "Which variables tell a batch job about its GPUs?"
# link = "https://github.com/NatLabRockies/HPC/pull/660"
# subject = "slurm"
# tags = ["sbatch", "gpus", "environment"]
#
# [slurm]
# gpus = 2
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "CUDA_VISIBLE_DEVICES=0,1\nGPU_DEVICE_ORDINAL=0,1\nROCR_VISIBLE_DEVICES=0,1\nSLURM_JOB_GPUS=0,1\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = """
# CUDA_VISIBLE_DEVICES=0,1
# GPU_DEVICE_ORDINAL=0,1
# ROCR_VISIBLE_DEVICES=0,1
# SLURM_GPUS_ON_NODE=2
# SLURM_JOB_GPUS=0,1
# ZE_AFFINITY_MASK=0,1
# """
# stderr = ""
# ///
sbatch --quiet --gres=gpu:2 -o found --wrap env
cluster settle
grep -E '^[A-Z_]*(GPU|VISIBLE_DEVICES|AFFINITY_MASK)[A-Z_]*=' found | LC_ALL=C sort
