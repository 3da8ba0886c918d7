#!/bin/sh
# /// crossver
# title = "What does srun print and exit with when its task fails?"
# label = "srun ${TASK}"
# subject = "slurm"
# tags = ["srun", "error-text", "exit-code"]
# setup = '''printf '#!/bin/sh\nkill -KILL $$\n' > killed; chmod 755 killed'''
# unordered = true
#
# [params]
# TASK = ["false", "./killed", "./missing"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { TASK = "false" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = "srun: error: n1: task 0: Exited with exit code 1\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { TASK = "./killed" }
# exit_code = 137
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = "srun: Force Terminated StepId=<job>.0\nsrun: error: n1: task 0: Killed\n"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { TASK = "./missing" }
# exit_code = 2
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = """
# slurmstepd-n1: error: execve(): /case/./missing: No such file or directory
# srun: error: n1: task 0: Exited with exit code 2
# """
#
# [[expect]]
# on = "slurm@26.05"
# params = { TASK = "./missing" }
# exit_code = 2
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = """
# [<time>] error: execve(): /case/./missing: No such file or directory
# srun: error: n1: task 0: Exited with exit code 2
# """
# ///
# shellcheck disable=SC2086
srun $TASK
