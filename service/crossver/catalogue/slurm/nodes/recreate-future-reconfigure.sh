#!/bin/sh
# /// crossver
# title = "Does scontrol reconfigure free recreated FUTURE nodes that stay completing?"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "recreated", "future", "scontrol"]
# include = ["recreated.sh"]
# user = "root"
# timeout = 120
#
# [slurm]
# nodes = 2
# registration = "future"
#
# [slurm.conf]
# SlurmctldParameters = "cloud_dns,cloud_reg_addrs"
# CommunicationParameters = "NoAddrCache"
# MessageTimeout = "5"
# KillWait = "1"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "before: the job ran, and the nodes went idle\nafter: the job ran, and the nodes went idle\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED", "COMPLETED"]
# stdout = """
# before: the job ran, and the nodes went idle
# \"NoAddrCache\" is defunct
# \"cloud_reg_addrs\" is defunct
# after: the job ran, and a node stuck completing
# slurmctld called the old address
# reconfigured: the job ran, and the nodes went idle
# """
# stderr = ""
# ///
# shellcheck source=/dev/null
. ./recreated.sh
try_a_job before
old=$(address_of n1)
recreate n1 n2
grep -oE '"[A-Za-z_]+" is defunct' /var/log/slurm/slurmctld.log | sort -u

while :; do ss -Htnp state syn-sent dst "$old"; sleep 0.3; done > calls &
run_a_job after
fine=$?
kill $!
grep -q slurmctld calls && echo "slurmctld called the old address"
[ "$fine" = 0 ] && exit

scontrol reconfigure
cluster wait n1 idle && cluster wait n2 idle && try_a_job reconfigured
