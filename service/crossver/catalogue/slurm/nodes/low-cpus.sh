#!/bin/sh
# /// crossver
# title = "Is a node drained that has fewer CPUs than slurm.conf says?"
# label = "${SHAPE} on 2 CPUs"
# link = "https://github.com/aws-samples/aws-plugin-for-slurm/issues/10"
# subject = "slurm"
# tags = ["drain", "nodes", "slurm-conf"]
#
# [params]
# SHAPE = ["CPUs=4", "Sockets=1 CoresPerSocket=2 ThreadsPerCore=2"]
#
# [slurm]
# node_options = "${SHAPE}"
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = true
# jobs = []
# stdout = "drained\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = true
# nodes = { n1 = "inval" }
# jobs = []
# stdout = "inval\n"
# stderr = ""
# ///
sinfo -h -N -o %T
