#!/bin/sh
# /// crossver
# title = "Does a node that was down return to service when its slurmd starts again?"
# label = "ReturnToService=${RETURN}, down by ${CAUSE}"
# link = "https://github.com/stackhpc/slurm-k8s-cluster/pull/13"
# subject = "slurm"
# tags = ["nodes", "down"]
# user = "root"
# timeout = 120
#
# [params]
# RETURN = ["0", "1", "2"]
# CAUSE = ["silence", "scontrol"]
#
# [slurm]
# conf = { ReturnToService = "${RETURN}", SlurmdTimeout = "8", MessageTimeout = "5" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { RETURN = "0", CAUSE = "silence" }
# exit_code = 0
# drained = false
# nodes = { n1 = "down" }
# jobs = []
# stdout = "stopped: Not responding\nstarted: down\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { RETURN = ["0", "1"], CAUSE = "scontrol" }
# exit_code = 0
# drained = false
# nodes = { n1 = "down" }
# jobs = []
# stdout = "stopped: maintenance\nstarted: down\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { RETURN = ["1", "2"], CAUSE = "silence" }
# exit_code = 0
# drained = false
# jobs = []
# stdout = "stopped: Not responding\nstarted: idle\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { RETURN = "2", CAUSE = "scontrol" }
# exit_code = 0
# drained = false
# jobs = []
# stdout = "stopped: maintenance\nstarted: idle\n"
# stderr = ""
# ///
if [ "$CAUSE" = silence ]; then
    cluster stop n1 && cluster wait n1 'down*' 60
else
    scontrol update NodeName=n1 State=DOWN Reason=maintenance && cluster stop n1
fi || exit 2
sinfo -h -o 'stopped: %E'
cluster start n1 || exit 2
cluster settle
sinfo -h -o 'started: %T'
