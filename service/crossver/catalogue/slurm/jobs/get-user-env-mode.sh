#!/bin/sh
# /// crossver
# title = "Does sbatch accept a mode after --get-user-env?"
# link = "https://github.com/jupyterhub/batchspawner/issues/319"
# subject = "slurm"
# tags = ["sbatch", "error-text"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = "Submitted batch job <job>\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 255
# drained = false
# jobs = []
# stdout = ""
# stderr = "sbatch: option '--get-user-env' doesn't allow an argument\nTry \"sbatch --help\" for more information\n"
# ///
sbatch --hold --get-user-env=L --wrap true
