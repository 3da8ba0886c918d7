#!/bin/sh
# /// crossver
# title = "What does sacctmgr say and exit with when it adds something that exists?"
# link = "https://github.com/Azure/cyclecloud-slurm/issues/63"
# subject = "slurm"
# tags = ["sacctmgr", "accounting", "exit-code", "error-text"]
# user = "root"
#
# [slurm]
# accounting = true
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# cluster: exit 1: This cluster crossver already exists. Not adding.
# account: exit 1: Nothing new added.
# user: exit 1: Nothing new added.
# qos: exit 1: Nothing new added.
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# cluster: exit 1: This cluster crossver already exists. Not adding.
# account: exit 1: Already existing account test on cluster crossver
# user: exit 1: Request didn't affect anything Nothing added. Make sure the accounts requested here have been added to the system/cluster. (sacctmgr add account...)
# qos: exit 1: Nothing new added.
# """
# stderr = ""
# ///
for record in "cluster crossver" "account test" "user tester account=test" "qos normal"; do
    # shellcheck disable=SC2086
    said=$(sacctmgr -i add $record 2>&1)
    echo "${record%% *}: exit $?: $(echo "$said" | tr -s ' \n' ' ' | sed 's/^ //; s/ $//')"
done
