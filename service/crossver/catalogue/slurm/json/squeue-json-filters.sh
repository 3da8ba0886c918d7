#!/bin/sh
# /// crossver
# title = "Does squeue --json list the same jobs as plain squeue?"
# link = "https://github.com/virtualcell/vcell/pull/1916"
# subject = "slurm"
# tags = ["squeue", "json", "parsed-output"]
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 1
# drained = false
# jobs = ["COMPLETED", "PENDING", "PENDING"]
# stdout = ""
# stderr = "squeue: unrecognized option '--json'\nTry \"squeue --help\" for more information\n"
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "PENDING", "PENDING"]
# stdout = """
# no filter: text has job-held job-other; JSON has job-ended job-held job-other
# --states=PENDING: text has job-held job-other; JSON has job-ended job-held job-other
# --jobs=<job-c>: text has job-other; JSON has job-ended job-held job-other
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "PENDING", "PENDING"]
# stdout = """
# no filter: text has job-held job-other; JSON has job-held job-other
# --states=PENDING: text has job-held job-other; JSON has job-held job-other
# --jobs=<job-c>: text has job-other; JSON has job-other
# """
# stderr = ""
# ///
sbatch --quiet --job-name=job-ended --wrap true
sbatch --quiet --job-name=job-held --hold --wrap true
other=$(sbatch --parsable --job-name=job-other --hold --wrap true)
cluster settle
squeue --json >/dev/null || exit
names() { grep -oE 'job-(ended|held|other)' | sort -u | xargs; }
for filter in '' --states=PENDING "--jobs=$other"; do
    # shellcheck disable=SC2086
    echo "${filter:-no filter}: text has $(squeue -o %j $filter | names); JSON has $(squeue --json $filter | names)"
done
