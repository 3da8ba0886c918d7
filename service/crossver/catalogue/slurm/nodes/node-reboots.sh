#!/bin/sh
# /// crossver
# title = "What becomes of a node and its running job when the node reboots?"
# label = "${REBOOT}"
# subject = "slurm"
# tags = ["vm", "nodes", "down", "scontrol"]
# user = "root"
# vm = true
# timeout = 120
# setup = '''
# printf '#!/bin/sh\n/usr/local/bin/cluster reboot n1\n' > reboot
# chmod 755 reboot
# '''
#
# [params]
# REBOOT = ["unexpected", "scontrol reboot"]
#
# [slurm]
# conf = { ReturnToService = "1", RebootProgram = "/case/reboot" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { REBOOT = "unexpected" }
# exit_code = 0
# drained = false
# nodes = { n1 = "down" }
# jobs = ["PENDING"]
# stdout = "afterwards: down, Node unexpectedly rebooted\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@26.05"]
# params = { REBOOT = "scontrol reboot" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "while the job runs: draining@, Reboot ASAP\nafterwards: idle, none\n"
# stderr = ""
#
# [[expect]]  # Without accounting, this version leaves the reason on the idle node.
# on = "slurm@24.11"
# params = { REBOOT = "scontrol reboot" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "while the job runs: draining@, Reboot ASAP\nafterwards: idle, Reboot ASAP : reboot issued\n"
# stderr = ""
# ///
sbatch --quiet --wrap 'touch started; until [ -e finish ]; do sleep 1; done'
until [ -e started ]; do sleep 1; done
if [ "$REBOOT" = unexpected ]; then
    cluster reboot n1 || exit 2
else
    scontrol reboot ASAP nextstate=RESUME n1 || exit 2
    sinfo -h -o 'while the job runs: %T, %E'
    touch finish
    cluster wait n1 idle 90
fi
cluster settle
sinfo -h -o 'afterwards: %T, %E'
