#!/bin/sh
# /// crossver
# title = "Does slurmrestd -s list name the versions of the API, or does -d list?"
# link = "https://github.com/lanl/BEE/issues/1168"
# subject = "slurm"
# tags = ["slurmrestd", "rest", "parsed-output"]
#
# [slurm]
# rest = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = []
# stdout = "-s list: openapi/dbv0.0.36 openapi/v0.0.35 openapi/v0.0.36\n-d list: no plugins\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# -s list: openapi/dbv0.0.36 openapi/dbv0.0.37 openapi/dbv0.0.38 openapi/v0.0.36 openapi/v0.0.37 openapi/v0.0.38
# -d list: no plugins
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# -s list: openapi/slurmctld openapi/slurmdbd
# -d list: data_parser/v0.0.40 data_parser/v0.0.41 data_parser/v0.0.42
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# -s list: openapi/slurmctld openapi/slurmdbd openapi/util
# -d list: data_parser/v0.0.42 data_parser/v0.0.43 data_parser/v0.0.44 data_parser/v0.0.45
# """
# stderr = ""
# ///
for option in -s -d; do
    found=$(slurmrestd "$option" list 2>&1 | grep -oE '(openapi|data_parser)/[a-z0-9.]+' | sort | xargs)
    echo "$option list: ${found:-no plugins}"
done
