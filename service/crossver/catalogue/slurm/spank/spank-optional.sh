#!/bin/sh
# /// crossver
# title = "Does an error from an optional SPANK plugin's init or init_post_opt do any harm?"
# label = "${HOOK} (${CONTEXT}) returns ${RESULT} under ${LAUNCHER}"
# link = "https://slurm.schedmd.com/spank.html"
# subject = "slurm"
# tags = ["spank", "spank-table", "drain"]
# include = ["spank"]
# setup = "sh spank/build.sh $CONTEXT"
#
# [params]
# CONTEXT = ["local", "allocator", "remote", "slurmd"]
# HOOK = ["init", "init_post_opt"]
# LAUNCHER = ["srun", "salloc", "sbatch"]
# RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR", "ESPANK_JOB_FAILURE"]
#
# [[exclude]]  # srun is never an allocator.
# CONTEXT = "allocator"
# LAUNCHER = "srun"
#
# [[exclude]]  # slurmd has no options to process.
# CONTEXT = "slurmd"
# HOOK = "init_post_opt"
#
# [slurm]
# plugstack = ["optional /case/plugin.so"]
#
# [[documented]]
# source = "man spank, Configuration"
# says = "an optional plugin's failure is only a warning"
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# drained = false
# job_fails = false
# exit_code = 0
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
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
# ///
exec sh spank/launch.sh
