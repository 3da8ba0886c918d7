#!/bin/sh
# /// crossver
# title = "Is a job accepted that needs more dynamic nodes than have registered?"
# subject = "slurm"
# tags = ["nodes", "dynamic", "sbatch"]
# timeout = 120
#
# [slurm]
# nodes = 2
# started = 1
# registration = "dynamic"
#
# [[expect]]
# on = "slurm@20.11"
# status = "cluster-failed"
# stderr_has = "unrecognized key: MaxNodeCount"
#
# [[expect]]
# on = ["slurm@22.05", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "n1 idle\nSubmitted batch job <job>\nPENDING: PartitionNodeLimit\nCOMPLETED: None\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "n1 idle\n"
# stderr = "sbatch: error: Batch job submission failed: Requested node configuration is not available\n"
# ///
sinfo -h -N -o '%N %T'
sbatch -N 2 --wrap true || exit
cluster settle
squeue -h -o '%T: %r'
cluster start n2 || exit 2
cluster settle
squeue -h -t all -o '%T: %r'
