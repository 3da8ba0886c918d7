#!/bin/sh
# /// crossver
# title = "Does a process that detaches itself from its job outlive the job?"
# label = "proctrack/${TRACKER}"
# subject = "slurm"
# tags = ["vm", "cgroups", "srun"]
#
# [params]
# TRACKER = ["cgroup", "linuxproc"]
#
# [slurm]
# cgroups = true
# conf = { ProctrackType = "proctrack/${TRACKER}", TaskPlugin = "task/none" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { TRACKER = "cgroup" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "it ended with the job\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { TRACKER = "linuxproc" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "it outlived the job\n"
# stderr = ""
# ///
cat > task <<'END'
#!/bin/sh
# As a daemon does, the process leaves its parent and its session.
setsid --fork sh -c 'echo $$ >pid; exec sleep 600' </dev/null >/dev/null 2>&1
until [ -s pid ]; do sleep 0.2; done
END
srun sh task || exit
cluster settle
if kill "$(cat pid)" 2>/dev/null; then echo 'it outlived the job'; else echo 'it ended with the job'; fi
