#!/bin/sh
# /// crossver
# title = "Where does squeue --json name the nodes of a running job?"
# link = "https://github.com/clemsonciti/jobperf/issues/4"
# subject = "slurm"
# tags = ["squeue", "json", "parsed-output"]
# include = ["json-fields.sh"]
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "squeue: unrecognized option '--json'\nTry \"squeue --help\" for more information\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "job_resources.nodes: \"n1\"\nallocated_nodes[].nodename: \"n1\"\nnodes.allocation[].name: absent\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "job_resources.nodes: an object\nallocated_nodes[].nodename: absent\nnodes.allocation[].name: \"n1\"\n"
# stderr = ""
# ///
. ./json-fields.sh
sbatch --quiet -o jobs.json -e errors --wrap 'squeue --json'
cluster settle
[ -s jobs.json ] || exec cat errors
field job_resources <jobs.json >resources.json
echo "job_resources.nodes: $(field nodes <resources.json | sed 's/^{.*/an object/')"
echo "allocated_nodes[].nodename: $(field allocated_nodes <resources.json | field nodename)"
echo "nodes.allocation[].name: $(field allocation <resources.json | field name)"
