#!/bin/sh
# /// crossver
# title = "Does AccountingStoreJobComment in slurm.conf still make sacct keep a job's comment?"
# link = "https://github.com/ULHPC/puppet-slurm/pull/63"
# subject = "slurm"
# tags = ["sacct", "accounting"]
#
# [slurm]
# accounting = true
# conf = { AccountingStoreJobComment = "YES" }
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "State|Comment\nCOMPLETED|remember\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# status = "cluster-failed"
# stderr_has = "fatal: The AccountingStoreJobComment option has been removed"
# ///
job=$(sbatch --parsable --comment=remember --wrap true)
cluster settle
sacct -PX -j "$job" -o State,Comment
