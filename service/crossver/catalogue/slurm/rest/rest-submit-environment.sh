#!/bin/sh
# /// crossver
# title = "Does the newest REST API take a job's environment as an object or as a list?"
# link = "https://github.com/NVIDIA/cloudai/pull/1023"
# subject = "slurm"
# tags = ["slurmrestd", "rest", "environment"]
# include = ["rest-client.sh"]
#
# [slurm]
# rest = true
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "object: HTTP 200, the job saw 'blue'\nlist: HTTP 400, no job ran\nabsent: HTTP 400, no job ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "object: HTTP 200, the job saw 'blue'\nlist: HTTP 200, the job saw 'blue'\nabsent: HTTP 500, no job ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "object: HTTP 200, the job saw 'blue'\nlist: HTTP 200, the job saw 'blue'\nabsent: HTTP 422, no job ran\n"
# stderr = ""
# ///
. ./rest-client.sh
version=$(api_versions | tail -n 1)
submit() {
    cat >job.json <<END
{"script": "#!/bin/sh\necho \$COLOUR", "job": {$2 "current_working_directory": "/case", "standard_output": "/case/$1"}}
END
    status=$(request "slurm/$version/job/submit" -H 'Content-Type: application/json' --data-binary @job.json)
    cluster settle
    [ -e "$1" ] && echo "$1: HTTP $status, the job saw '$(cat "$1")'" || echo "$1: HTTP $status, no job ran"
}
submit object '"environment": {"COLOUR": "blue"},'
submit list '"environment": ["COLOUR=blue"],'
submit absent ''
