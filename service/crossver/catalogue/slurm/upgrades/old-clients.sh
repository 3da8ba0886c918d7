#!/bin/sh
# /// crossver
# title = "Do the commands of another version work against the cluster?"
# label = "clients on ${OLD}"
# link = "https://slurm.schedmd.com/upgrades.html"
# subject = "slurm"
# tags = ["upgrade", "sinfo", "squeue", "sbatch", "srun"]
# targets = ["slurm@22.05.."]
# timeout = 120
#
# [params]
# OLD = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
#
# [slurm]
# versions = { clients = "${OLD}" }
#
# [[expect]]
# on = "slurm@22.05"
# params = { OLD = ["slurm@20.11", "slurm@22.05"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "sinfo works\nsqueue works\nsbatch works\nsrun works\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { OLD = "slurm@24.11" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "sinfo works\nsqueue works\nsbatch works\nsrun works\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { OLD = ["slurm@20.11", "slurm@22.05"] }
# exit_code = 0
# drained = false
# jobs = []
# stdout = "sinfo fails\nsqueue fails\nsbatch fails\nsrun fails\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# params = { OLD = "slurm@24.11" }
# exit_code = 0
# drained = false
# jobs = []
# stdout = "sinfo fails\nsqueue fails\nsbatch fails\nsrun fails\n"
# stderr = ""
# ///
for command in sinfo squeue 'sbatch --wrap true' 'srun true'; do
    if $command >/dev/null 2>&1; then echo "${command%% *} works"; else echo "${command%% *} fails"; fi
done
