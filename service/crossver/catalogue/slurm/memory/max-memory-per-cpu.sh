#!/bin/sh
# /// crossver
# title = "What does a job get when its --mem-per-cpu is above MaxMemPerCPU, and can it run srun?"
# link = "https://github.com/PrincetonUniversity/prsonpipe/issues/7"
# subject = "slurm"
# tags = ["sbatch", "srun", "memory", "environment"]
#
# [slurm]
# memory = "4G"
# conf = { DefMemPerCPU = 500, MaxMemPerCPU = 1024 }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "SLURM_CPUS_ON_NODE=2\nSLURM_CPUS_PER_TASK=2\nSLURM_MEM_PER_CPU=1024\nthe step ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = """
# SLURM_CPUS_ON_NODE=2
# SLURM_CPUS_PER_TASK=2
# SLURM_MEM_PER_CPU=1024
# SLURM_TRES_PER_TASK=cpu=2
# the step ran
# """
# stderr = ""
# ///
cat >job <<'END'
#!/bin/sh
env | grep -E '^SLURM_(CPUS_ON_NODE|CPUS_PER_TASK|MEM_PER_CPU|TRES_PER_TASK)=' | sort
srun echo the step ran
END
sbatch --quiet --ntasks=1 --cpus-per-task=1 --mem-per-cpu=2G -o found job
cluster settle
cat found
