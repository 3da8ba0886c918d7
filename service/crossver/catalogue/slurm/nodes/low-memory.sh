#!/bin/sh
# /// crossver
# title = "Is a node drained that has less memory than slurm.conf says?"
# link = "https://github.com/stackhpc/ansible-role-openhpc/issues/92"
# subject = "slurm"
# tags = ["drain", "nodes", "slurm-conf"]
#
# [slurm]
# node_options = "RealMemory=99999999"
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
