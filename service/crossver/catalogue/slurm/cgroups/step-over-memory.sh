#!/bin/sh
# /// crossver
# title = "Does a job go on after one of its steps is killed for memory, and in what state does it end?"
# subject = "slurm"
# tags = ["vm", "cgroups", "memory", "srun", "sbatch", "exit-code"]
#
# [slurm]
# cgroups = true
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the first step exits 1\nthe second step runs\n"
# stderr = ""
# ///
cat > job <<'END'
#!/bin/sh
srun --mem=40M tail /dev/zero 2>/dev/null
echo "the first step exits $?"
srun echo the second step runs
END
sbatch --quiet --mem=200M --output=job.out --error=job.err job
cluster settle
cat job.out job.err
