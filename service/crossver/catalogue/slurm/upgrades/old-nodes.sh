#!/bin/sh
# /// crossver
# title = "Do nodes of an older version register with the controller, and run a batch job and its step?"
# label = "nodes on ${OLD}"
# link = "https://slurm.schedmd.com/upgrades.html"
# subject = "slurm"
# tags = ["upgrade", "nodes", "sbatch", "srun"]
# targets = ["slurm@22.05.."]
#
# [params]
# OLD = ["slurm@20.11", "slurm@24.11"]
#
# [slurm]
# versions = { nodes = "${OLD}" }
# ///
sbatch --quiet -o job.out --wrap 'srun echo the step ran'
cluster settle
cat job.out
