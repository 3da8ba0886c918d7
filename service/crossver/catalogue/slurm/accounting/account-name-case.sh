#!/bin/sh
# /// crossver
# title = "Does an account keep the capital letters in its name?"
# link = "https://github.com/snakemake/snakemake-executor-plugin-slurm/pull/244"
# subject = "slurm"
# tags = ["sacctmgr", "sbatch", "accounting"]
# user = "root"
#
# [slurm]
# accounting = true
# conf = { AccountingStorageEnforce = "associations" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["PENDING", "PENDING"]
# stdout = "sacctmgr lists physics\n--account=Physics gives physics\n--account=physics gives physics\n"
# stderr = ""
# ///
sacctmgr -i add account Physics >/dev/null
sacctmgr -i add user root account=Physics >/dev/null
cluster settle
echo "sacctmgr lists $(sacctmgr -nP show account Physics format=Account)"
for name in Physics physics; do
    job=$(sbatch --parsable --hold --account="$name" --wrap true) &&
        echo "--account=$name gives $(squeue -h -j "$job" -o %a)"
done
