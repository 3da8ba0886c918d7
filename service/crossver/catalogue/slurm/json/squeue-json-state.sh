#!/bin/sh
# /// crossver
# title = "Is a job's state a string or a list in squeue --json, and is its time limit a number?"
# link = "https://github.com/omnivector-solutions/jobbergate/pull/722"
# subject = "slurm"
# tags = ["squeue", "json", "parsed-output"]
# include = ["json-fields.sh"]
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 1
# drained = false
# jobs = ["PENDING"]
# stdout = ""
# stderr = "squeue: unrecognized option '--json'\nTry \"squeue --help\" for more information\n"
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = "job_state: \"PENDING\"\ntime_limit: 5\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING"]
# stdout = "job_state: [\"PENDING\"]\ntime_limit: {\"set\":true,\"infinite\":false,\"number\":5}\n"
# stderr = ""
# ///
. ./json-fields.sh
sbatch --quiet --hold --time=5 --wrap true
squeue --json >jobs.json || exit
for name in job_state time_limit; do
    echo "$name: $(field "$name" <jobs.json)"
done
