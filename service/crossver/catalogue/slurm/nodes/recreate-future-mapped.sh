#!/bin/sh
# /// crossver
# title = "Does the controller follow a recreated FUTURE node whose NodeName is not its host name?"
# label = "NodeName=${NAME} on host n1"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "recreated", "future"]
# include = ["recreated.sh"]
# user = "root"
# timeout = 120
# setup = 'sed -i "s/^NodeName=n1/NodeName=$NAME/" "$SLURM_CONF"'
#
# [params]
# NAME = ["n1", "slot1"]
#
# [slurm]
# registration = "future"
# conf = { MessageTimeout = "5", KillWait = "1" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params = { NAME = "n1" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = """
# before: the job ran, and the nodes went idle
# NodeName=n1 NodeAddr=n1 State=IDLE
# NodeName=n1 NodeAddr=n1 State=IDLE
# after: the job ran, and a node stuck completing
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { NAME = "n1" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "FAILED"]
# stdout = """
# before: the job ran, and the nodes went idle
# NodeName=n1 NodeAddr=n1 State=IDLE
# NodeName=n1 NodeAddr=n1 State=IDLE
# after: the job did not start (Communication connection failure), and a node stuck completing
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@20.11"
# params = { NAME = "slot1" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "FAILED"]
# stdout = """
# before: the job ran, and the nodes went idle
# NodeName=slot1 NodeAddr=<address-b> State=IDLE
# NodeName=slot1 NodeAddr=<address-b> State=IDLE
# after: the job did not start (Communication connection failure), and a node stuck completing
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# params = { NAME = "slot1" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "FAILED"]
# stdout = """
# before: the job ran, and the nodes went idle
# NodeName=slot1 NodeAddr=<address-b> State=IDLE+DYNAMIC_FUTURE
# NodeName=slot1 NodeAddr=<address-b> State=IDLE+DYNAMIC_FUTURE
# after: the job did not start (Communication connection failure), and a node stuck completing
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { NAME = "slot1" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = """
# before: the job ran, and the nodes went idle
# NodeName=slot1 NodeAddr=<address-b> State=IDLE+DYNAMIC_FUTURE
# NodeName=slot1 NodeAddr=<address-c> State=IDLE+DYNAMIC_FUTURE
# after: the job ran, and the nodes went idle
# """
# stderr = ""
# ///
# shellcheck source=/dev/null
. ./recreated.sh
describe() {
    scontrol --oneliner show node | grep -oE '\b(NodeName|NodeAddr|State)=[^ ]+' | xargs
}
try_a_job before
describe
recreate n1
describe
try_a_job after
