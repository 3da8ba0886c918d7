#!/bin/sh
# /// crossver
# title = "Do the commands of an older version work against an upgraded cluster?"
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
# ///
for command in sinfo squeue 'sbatch --wrap true' 'srun true'; do
    # The message of a refused command depends on how the controller happens to drop the connection.
    if $command >/dev/null 2>&1; then echo "${command%% *} works"; else echo "${command%% *} fails"; fi
done
