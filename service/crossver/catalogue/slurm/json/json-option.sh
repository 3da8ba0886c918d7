#!/bin/sh
# /// crossver
# title = "Which commands have a --json option?"
# link = "https://github.com/skypilot-org/skypilot/pull/10307"
# subject = "slurm"
# tags = ["squeue", "sinfo", "scontrol", "sacct", "json"]
#
# [slurm]
# accounting = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = []
# stdout = "squeue: no\nsinfo: no\nsacct: no\nsdiag: no\nsshare: no\nscontrol show node: no\nsacctmgr show qos: no\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# squeue: yes
# sinfo: yes
# sacct: yes
# sdiag: no
# sshare: no
# scontrol show node: no
# sacctmgr show qos: no
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# squeue: yes
# sinfo: yes
# sacct: yes
# sdiag: yes
# sshare: yes
# scontrol show node: yes
# sacctmgr show qos: yes
# """
# stderr = ""
# ///
for command in squeue sinfo sacct sdiag sshare 'scontrol show node' 'sacctmgr show qos'; do
    $command --json 2>/dev/null | grep -q '"meta"' && answer=yes || answer=no
    echo "$command: $answer"
done
