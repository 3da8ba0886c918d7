#!/bin/sh
# /// crossver
# title = "What does sinfo show when 2 of 10 FUTURE nodes are up?"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "future", "sinfo", "parsed-output"]
#
# [slurm]
# nodes = 10
# started = 2
# registration = "future"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 1
# drained = false
# jobs = []
# stderr = ""
# stdout_has = ["2   idle n[1-2]\nsinfo --summarize", "0/2/0/2 n[1-2]", "unrecognized option '--future'"]
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stderr = ""
# stdout_has = ["2   idle n[1-2]\nsinfo --summarize", "0/2/0/2 n[1-2]", "8   futr n[3-10]"]
# ///
exec 2>&1
for options in '' --summarize '--all --Node' --future; do
    echo "sinfo${options:+ $options}"
    # shellcheck disable=SC2086
    sinfo $options
done
