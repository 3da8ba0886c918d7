#!/bin/sh
# /// crossver
# title = "Which value holds when slurm.conf gives SlurmdTimeout twice?"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "slurm-conf"]
#
# [slurm]
# conf_lines = ["SlurmdTimeout=500", "SlurmdTimeout=40"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = "SlurmdTimeout=500\nSlurmdTimeout=40\nSlurmdTimeout           = 40 sec\n"
# stderr = ""
# ///
grep SlurmdTimeout "$SLURM_CONF"
scontrol show config | grep SlurmdTimeout
