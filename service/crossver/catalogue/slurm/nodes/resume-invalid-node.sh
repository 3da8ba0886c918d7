#!/bin/sh
# /// crossver
# title = "Does scontrol resume a node that still has too little memory?"
# link = "https://github.com/aws/aws-parallelcluster/issues/1517"
# subject = "slurm"
# tags = ["drain", "nodes", "scontrol", "error-text"]
# user = "root"
#
# [slurm]
# node_options = "RealMemory=99999999"
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = true
# jobs = []
# stdout = "before: drained\nscontrol exits 1\n"
# stderr = "slurm_update error: Invalid node state specified\n"
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11"]
# exit_code = 0
# drained = true
# nodes = { n1 = "inval" }
# jobs = []
# stdout = "before: inval\nscontrol exits 1\n"
# stderr = "slurm_update error: Invalid node state specified\n"
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 0
# drained = true
# nodes = { n1 = "inval" }
# jobs = []
# stdout = "before: inval\nscontrol exits 1\n"
# stderr = "slurm_update error: Invalid node state transition\n"
# ///
sinfo -h -o 'before: %T'
scontrol update NodeName=n1 State=RESUME
echo "scontrol exits $?"
