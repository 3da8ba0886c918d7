#!/bin/sh
# /// crossver
# title = "Does sbatch refuse a request that cannot be met, and in what words?"
# label = "sbatch ${OPTIONS}"
# link = "https://github.com/dask/dask-jobqueue/issues/238"
# subject = "slurm"
# tags = ["sbatch", "error-text"]
#
# [params]
# OPTIONS = [
#   "--mem=1G", "--cpus-per-task=3", "--partition=gpu", "--gres=gpu:1", "--constraint=fast",
#   "--time=soon", "--dependency=afterok:7", "--array=0-5000", "--mem=1 --mem-per-cpu=1",
# ]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--mem=1G" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = """
# sbatch: error: Memory specification can not be satisfied
# sbatch: error: Batch job submission failed: Requested node configuration is not available
# """
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@26.05"]
# params = { OPTIONS = "--cpus-per-task=3" }
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = "Submitted batch job <job>\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# params = { OPTIONS = "--cpus-per-task=3" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = """
# sbatch: error: CPU count per node can not be satisfied
# sbatch: error: Batch job submission failed: Requested node configuration is not available
# """
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--partition=gpu" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = """
# sbatch: error: invalid partition specified: gpu
# sbatch: error: Batch job submission failed: Invalid partition name specified
# """
#
# [[expect]]
# on = "slurm@20.11"
# params = { OPTIONS = "--gres=gpu:1" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: error: Batch job submission failed: Invalid generic resource (gres) specification\n"
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--gres=gpu:1" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: error: Invalid generic resource (gres) specification\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--constraint=fast" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: error: Batch job submission failed: Invalid feature specification\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--time=soon" }
# exit_code = 255
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: error: Invalid --time specification\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params = { OPTIONS = "--dependency=afterok:7" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "Submitted batch job <job>\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--dependency=afterok:7" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: error: Batch job submission failed: Job dependency problem\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--array=0-5000" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: error: Batch job submission failed: Invalid job array specification\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--mem=1 --mem-per-cpu=1" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.\n"
# ///
# shellcheck disable=SC2086
sbatch $OPTIONS --wrap true
