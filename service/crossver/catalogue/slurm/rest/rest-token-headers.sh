#!/bin/sh
# /// crossver
# title = "In which headers does slurmrestd accept a token?"
# link = "https://github.com/nebius/soperator/issues/526"
# subject = "slurm"
# tags = ["slurmrestd", "rest"]
# include = ["rest-client.sh"]
#
# [slurm]
# rest = true
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = "user name and token: 200\ntoken alone: 401\nbearer token: 401\nno token: 401\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = "user name and token: 200\ntoken alone: 200\nbearer token: 200\nno token: 401\n"
# stderr = ""
# ///
. ./rest-client.sh
url=$SLURMRESTD_URL/slurm/$(api_versions | tail -n 1)/partitions
status() { curl -s -o /dev/null -w '%{http_code}' "$@" "$url"; }
echo "user name and token: $(status -H "X-SLURM-USER-NAME: $USER" -H "X-SLURM-USER-TOKEN: $SLURM_JWT")"
echo "token alone: $(status -H "X-SLURM-USER-TOKEN: $SLURM_JWT")"
echo "bearer token: $(status -H "Authorization: Bearer $SLURM_JWT")"
echo "no token: $(status)"
