#!/bin/sh
# /// crossver
# title = "Is a node drained that has fewer GPUs than slurm.conf says?"
# link = "https://github.com/awslabs/awsome-distributed-ai/issues/195"
# subject = "slurm"
# tags = ["sinfo", "gpus", "drain", "nodes"]
# setup = "sed -i 2d /etc/slurm/gres.conf"
#
# [slurm]
# gpus = 2
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = true
# jobs = []
# stdout = "drained: gres/gpu count reported lower than configured (1 < 2)\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = true
# nodes = { n1 = "inval" }
# jobs = []
# stdout = "inval: gres/gpu count reported lower than configured (1 < 2)\n"
# stderr = ""
# ///
cluster settle
sinfo -h -N -o '%T: %E'
