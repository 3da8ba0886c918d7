#!/bin/sh
# /// crossver
# title = "How does sacct --json give a failed job's state, exit code and steps?"
# link = "https://github.com/virtualcell/vcell/pull/1916"
# subject = "slurm"
# tags = ["sacct", "json", "accounting", "parsed-output"]
# include = ["json-fields.sh"]
#
# [slurm]
# accounting = true
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = ""
# stderr = "sacct: unrecognized option '--json'\n"
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = """
# state.current: \"FAILED\"
# exit_code.status: \"SUCCESS\"
# exit_code.return_code: 0
# the first step's id: \"batch\"
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = """
# state.current: [\"FAILED\"]
# exit_code.status: [\"ERROR\"]
# exit_code.return_code: {\"set\":true,\"infinite\":false,\"number\":3}
# the first step's id: \"<job>.batch\"
# """
# stderr = ""
# ///
. ./json-fields.sh
job=$(sbatch --parsable --wrap 'exit 3')
cluster settle
sacct -j "$job" --json >jobs.json || exit
echo "state.current: $(field current <jobs.json)"
echo "exit_code.status: $(field exit_code <jobs.json | field status)"
echo "exit_code.return_code: $(field exit_code <jobs.json | field return_code)"
echo "the first step's id: $(field steps <jobs.json | field step | field id)"
