#!/bin/sh
# /// crossver
# title = "What does srun say when a step asks for more than its job has?"
# label = "srun ${OPTIONS}"
# subject = "slurm"
# tags = ["srun", "error-text"]
#
# [params]
# OPTIONS = ["--ntasks=2", "--nodes=2 --ntasks=2", "--mem=20"]
#
# [slurm]
# node_options = "RealMemory=100"
# conf = { SelectTypeParameters = "CR_CPU_Memory" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--ntasks=2" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = "srun: error: Unable to create step for job <job>: More processors requested than permitted\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--nodes=2 --ntasks=2" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = "srun: error: Only allocated 1 nodes asked for 2\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTIONS = "--mem=20" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = "srun: error: Unable to create step for job <job>: Memory required by task is not available\n"
# ///
#SBATCH --ntasks=1 --mem=10
# shellcheck disable=SC2086
srun $OPTIONS true
