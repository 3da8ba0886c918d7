#!/bin/sh
# /// crossver
# title = "What does an error from a SPANK plugin's prolog or epilog (job script context) do?"
# label = "${HOOK} returns ${RESULT} under ${LAUNCHER}"
# link = "https://slurm.schedmd.com/spank.html"
# subject = "slurm"
# tags = ["spank", "spank-table", "drain"]
# include = ["spank", "spank-pause-srun.c"]
# setup = "sh spank/build.sh job_script; gcc -shared -fPIC -o pause.so spank-pause-srun.c"
#
# [params]
# HOOK = ["job_prolog", "job_epilog"]
# LAUNCHER = ["srun", "salloc", "sbatch"]
# RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR", "ESPANK_JOB_FAILURE"]
#
# [slurm]
# plugstack = ["required /case/pause.so", "required /case/plugin.so"]
#
# [[documented]]  # The Errors table has no row for these callbacks, but their descriptions speak.
# source = "man spank, SPANK plugins"
# says = "a negative result from a required plugin drains the node"
# on = "slurm@20.11"
# params = { RESULT = "-ESPANK_ERROR" }
# drained = true
#
# [[documented]]
# source = "man spank, SPANK plugins"
# says = "any result but 0 from a required plugin drains the node"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# drained = true
#
# [[expect]]
# on = "slurm@20.11"
# params = { HOOK = "job_prolog", LAUNCHER = ["srun", "salloc"], RESULT = "-ESPANK_ERROR" }
# exit_code = 182
# drained = true
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11"]
# params = { HOOK = "job_prolog", LAUNCHER = ["srun", "salloc"], RESULT = "-ESPANK_ERROR" }
# exit_code = 182
# drained = true
# jobs = ["CANCELLED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = "job_prolog", LAUNCHER = ["srun", "salloc"] }
# exit_code = 182
# drained = true
# jobs = ["CANCELLED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { RESULT = "ESPANK_ERROR" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { RESULT = "ESPANK_JOB_FAILURE" }
# status = "setup-failed"
# exit_code = 1
# stderr_has = "‘ESPANK_JOB_FAILURE’ undeclared"
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { HOOK = "job_prolog", LAUNCHER = "sbatch", RESULT = "-ESPANK_ERROR" }
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = "job_prolog", LAUNCHER = "sbatch" }
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { HOOK = "job_epilog", RESULT = "-ESPANK_ERROR" }
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = "job_epilog" }
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
# ///
resume_srun() {
    until [ -e task-ran ] || sinfo -h -o %T | grep -q ^drain; do sleep 0.1; done
    # Time for salloc to hear that its job is cancelled.
    [ -e task-ran ] || sleep 2
    pkill -CONT -x srun
}
resume_srun &
sh spank/launch.sh
