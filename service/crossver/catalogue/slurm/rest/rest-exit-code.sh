#!/bin/sh
# /// crossver
# title = "How does the newest REST API give the exit code of a job that exited with 3?"
# link = "https://github.com/apache/airavata-custos/issues/534"
# subject = "slurm"
# tags = ["slurmrestd", "rest", "accounting", "parsed-output"]
# include = ["rest-client.sh"]
#
# [slurm]
# rest = true
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "HTTP 200\n{\"status\":\"SUCCESS\",\"return_code\":0}\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = """
# HTTP 200
# {\"status\":[\"ERROR\"],\"return_code\":{\"set\":true,\"infinite\":false,\"number\":3},\"signal\":{\"id\":{\"set\":false,\"infinite\":false,\"number\":0},\"name\":\"\"}}
# """
# stderr = ""
# ///
. ./rest-client.sh
job=$(sbatch --parsable --wrap 'exit 3')
cluster settle
echo "HTTP $(request "slurmdb/$(api_versions | tail -n 1)/job/$job")"
tr -d ' \t\n' <body | grep -oP '"exit_code":\K(\{(?:[^{}]|(?1))*\})' | head -n 1
