#!/bin/sh
# /// crossver
# title = "What becomes of a running job whose node is silent for longer than SlurmdTimeout?"
# label = "sbatch ${OPTION}"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "down", "requeue"]
# timeout = 120
#
# [params]
# OPTION = ["--requeue", "--no-requeue"]
#
# [slurm]
# conf = { SlurmdTimeout = "8" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTION = "--requeue" }
# exit_code = 0
# drained = false
# nodes = { n1 = "down*" }
# jobs = ["PENDING"]
# stdout = "PENDING\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTION = "--no-requeue" }
# exit_code = 0
# drained = false
# nodes = { n1 = "down*" }
# jobs = ["NODE_FAIL"]
# stdout = "NODE_FAIL\n"
# stderr = ""
# ///
sbatch --quiet "$OPTION" --wrap 'touch started; sleep 300'
until [ -e started ]; do sleep 0.2; done
cluster stop n1 && cluster wait n1 'down*' 60 || exit 2
cluster settle
squeue -h -t all -o %T
