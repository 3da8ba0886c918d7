#!/bin/sh
# /// crossver
# title = "Which versions of the REST API does slurmrestd serve?"
# link = "https://github.com/lanl/BEE/pull/648"
# subject = "slurm"
# tags = ["slurmrestd", "rest"]
# include = ["rest-client.sh"]
#
# [slurm]
# rest = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = []
# stdout = "v0.0.35\nv0.0.36\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = "v0.0.36\nv0.0.37\nv0.0.38\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# exit_code = 0
# drained = false
# jobs = []
# stdout = "v0.0.40\nv0.0.41\nv0.0.42\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = "v0.0.42\nv0.0.43\nv0.0.44\nv0.0.45\n"
# stderr = ""
# ///
. ./rest-client.sh
api_versions
