#!/bin/sh
# /// crossver
# title = "Do static nodes run jobs after they come back on new addresses?"
# label = "cloud_dns ${CLOUD_DNS}, NoAddrCache ${NO_ADDR_CACHE}"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "recreated", "static"]
# include = ["recreated.sh"]
# user = "root"
# timeout = 120
# setup = '''
# [ "$CLOUD_DNS" = off ] || echo SlurmctldParameters=cloud_dns >> "$SLURM_CONF"
# [ "$NO_ADDR_CACHE" = off ] || echo CommunicationParameters=NoAddrCache >> "$SLURM_CONF"
# '''
#
# [params]
# CLOUD_DNS = ["off", "on"]
# NO_ADDR_CACHE = ["off", "on"]
#
# [slurm]
# nodes = 2
# conf = { MessageTimeout = "5", KillWait = "1" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params = { NO_ADDR_CACHE = "off" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "before: the job ran, and the nodes went idle\nafter: the job ran, and a node stuck completing\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "before: the job ran, and the nodes went idle\nafter: the job ran, and a node stuck completing\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params = { NO_ADDR_CACHE = "on" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "before: the job ran, and the nodes went idle\nafter: the job ran, and the nodes went idle\n"
# stderr = ""
# ///
# shellcheck source=/dev/null
. ./recreated.sh
try_a_job before
recreate n1 n2
try_a_job after
