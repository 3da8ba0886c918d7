#!/bin/sh
# /// crossver
# title = "What does sbatch say about a file that is not a proper job script?"
# subject = "slurm"
# tags = ["sbatch", "error-text"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stderr = ""
# stdout_has = [
#   "Unable to open file missing\nmissing: exits 1",
#   "Batch script is empty!\nempty: exits 1",
#   "This does not look like a batch script.",
#   "Batch script contains DOS line breaks",
#   "Invalid directive found in batch script: words\nunquoted-space: exits 255",
# ]
# ///
exec 2>&1
: > empty
printf 'true\n' > no-shebang
printf '#!/bin/sh\r\ntrue\r\n' > dos-line-ends
printf '#!/bin/sh\n#SBATCH --job-name=two words\ntrue\n' > unquoted-space
for script in missing empty no-shebang dos-line-ends unquoted-space; do
    sbatch --hold "$script"
    echo "$script: exits $?"
done
