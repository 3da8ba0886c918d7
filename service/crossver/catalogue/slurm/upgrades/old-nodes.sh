#!/bin/sh
# /// crossver
# title = "Do nodes of another version register with the controller, and run a batch job and its step?"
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
#
# [[expect]]
# on = "slurm@22.05"
# params = { OLD = "slurm@20.11" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the step ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { OLD = "slurm@24.11" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the step ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# params = { OLD = "slurm@20.11" }
# status = "cluster-failed"
# stderr_has = "Incompatible versions of client and server code"
#
# [[expect]]
# on = "slurm@26.05"
# params = { OLD = "slurm@20.11" }
# status = "cluster-failed"
# stderr_has = "slurmd: error: Unable to register: Insane message length"
#
# [[expect]]
# on = "slurm@22.05"
# params = { OLD = "slurm@24.11" }
# status = "cluster-failed"
# stderr_has = "slurmd: error: Unable to register: Zero Bytes were transmitted or received"
# ///
sbatch --quiet -o job.out --wrap 'srun echo the step ran'
cluster settle
cat job.out
