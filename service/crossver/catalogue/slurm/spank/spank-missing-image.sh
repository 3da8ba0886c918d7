#!/bin/sh
# /// crossver
# title = "Does a SPANK plugin drain the node when a job's image is deleted before it starts?"
# label = "${HOOK} returns ${RESULT}"
# subject = "slurm"
# tags = ["spank", "drain"]
# include = ["image-check.c"]
# setup = "gcc -shared -fPIC -DHOOK=slurm_spank_$HOOK -DRESULT=$RESULT -o plugin.so image-check.c"
#
# [params]
# HOOK = ["init_post_opt", "user_init", "task_init"]
# RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR", "ESPANK_JOB_FAILURE"]
#
# [slurm]
# plugstack = ["required /case/plugin.so"]
#
# [[expect]]  # The node drains, and the job counts as completed although it never ran.
# on = ["slurm@20.11", "slurm@22.05"]
# params = { HOOK = ["init_post_opt", "user_init"], RESULT = "-ESPANK_ERROR" }
# drained = true
# jobs = ["COMPLETED"]
#
# [[expect]]  # The node drains, and the job is requeued.
# on = ["slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["init_post_opt", "user_init"], RESULT = "-ESPANK_ERROR" }
# drained = true
# jobs = ["PENDING"]
#
# [[expect]]  # Without the minus, the error is ignored.
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { RESULT = "ESPANK_ERROR" }
# drained = false
# jobs = ["COMPLETED"]
#
# [[expect]]  # The same plugin now drains the node.
# on = "slurm@26.05"
# params = { HOOK = ["init_post_opt", "user_init"], RESULT = "ESPANK_ERROR" }
# drained = true
# jobs = ["PENDING"]
#
# [[expect]]  # These versions do not have the constant.
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { RESULT = "ESPANK_JOB_FAILURE" }
# status = "setup-failed"
# stderr_has = "ESPANK_JOB_FAILURE"
#
# [[expect]]  # It fails only the job from this hook...
# on = "slurm@26.05"
# params = { HOOK = "init_post_opt", RESULT = "ESPANK_JOB_FAILURE" }
# drained = false
# jobs = ["FAILED"]
#
# [[expect]]  # ...but still drains from this one.
# on = "slurm@26.05"
# params = { HOOK = "user_init", RESULT = "ESPANK_JOB_FAILURE" }
# drained = true
# jobs = ["PENDING"]
#
# [[expect]]  # An error from task_init fails the job and spares the node.
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { HOOK = "task_init", RESULT = "-ESPANK_ERROR" }
# drained = false
# jobs = ["FAILED"]
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = "task_init" }
# drained = false
# jobs = ["FAILED"]
# ///
set -e
printf '#!/bin/sh\n#SBATCH --image=/case/env.sqfs\nsrun true\n' > job.sh
touch env.sqfs
job=$(sbatch --parsable --hold job.sh)
rm env.sqfs
scontrol release "$job"
