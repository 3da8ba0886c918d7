#!/bin/sh
# /// crossver
# title = "Does a recreated dynamic node get messages that other nodes forward?"
# label = "TreeWidth=${WIDTH}"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "recreated", "dynamic"]
# include = ["recreated.sh"]
# user = "root"
# timeout = 120
#
# [params]
# WIDTH = ["2", "65533"]
#
# [slurm]
# nodes = 4
# registration = "dynamic"
# conf = { MessageTimeout = "5", KillWait = "1", TreeWidth = "${WIDTH}" }
#
# [[expect]]
# on = "slurm@20.11"
# status = "cluster-failed"
# stderr_has = "unrecognized key: MaxNodeCount"
#
# [[expect]]
# on = "slurm@22.05"
# params = { WIDTH = "2" }
# exit_code = 1
# drained = false
# jobs = ["FAILED", "FAILED"]
# stdout = """
# before: the job did not start (Can't find an address), and the nodes went idle
# after: the job did not start (Communication connection failure), and a node stuck completing
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "before: the job ran, and the nodes went idle\nafter: the job ran, and the nodes went idle\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# params = { WIDTH = "65533" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "FAILED"]
# stdout = """
# before: the job ran, and the nodes went idle
# after: the job did not start (Communication connection failure), and a node stuck completing
# """
# stderr = ""
# ///
# shellcheck source=/dev/null
. ./recreated.sh
try_a_job before
recreate n4
try_a_job after
