#!/bin/sh
# /// crossver
# title = "Can a job be given both --mem and --mem-per-cpu?"
# link = "https://github.com/bessagroup/f3dasm/issues/352"
# subject = "slurm"
# tags = ["sbatch", "memory", "error-text"]
#
# [slurm]
# memory = "4G"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# both in the script: sbatch: fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.
# --mem-per-cpu as an option: sbatch: fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.
# """
# stderr = ""
# ///
try() {
    answer=$(sbatch --parsable --hold "$@" 2>&1) && answer=$(scontrol show job "$answer" | grep -o 'MinMemory[^ ]*')
    echo "$answer"
}
printf '#!/bin/sh\n#SBATCH --mem=1G\ntrue\n' >one
printf '#!/bin/sh\n#SBATCH --mem=1G\n#SBATCH --mem-per-cpu=500M\ntrue\n' >both
echo "both in the script: $(try both)"
echo "--mem-per-cpu as an option: $(try --mem-per-cpu=500M one)"
