#!/bin/sh
# /// crossver
# title = "Which fields does scontrol show job print?"
# subject = "slurm"
# tags = ["scontrol", "parsed-output"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stderr = ""
# stdout_has = ["JobId JobName", "JobState Reason", "ExitCode", "StdOut"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# stdout_matches = ['\bTRES\b', '\bPower\b']
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# stdout_has = ["ReqTRES", "AllocTRES"]
#
# [[expect]]
# on = "slurm@26.05"
# stdout_has = ["SubmitLine", "LicensesAlloc"]
# ///
job=$(sbatch --parsable --hold --wrap true)
scontrol show job "$job" | grep -oE '(^| )[A-Z][^ =]*=' | tr -d ' =' | xargs -n 12
