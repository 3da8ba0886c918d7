#!/bin/sh
# /// crossver
# title = "What does an error from a SPANK callback in salloc or sbatch (allocator context) do?"
# label = "${HOOK} returns ${RESULT} under ${LAUNCHER}"
# link = "https://slurm.schedmd.com/spank.html"
# subject = "slurm"
# tags = ["spank", "spank-table", "drain"]
# include = ["spank"]
# setup = "sh spank/build.sh allocator"
#
# [params]
# HOOK = ["init", "init_post_opt", "exit"]
# LAUNCHER = ["salloc", "sbatch"]
# RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR", "ESPANK_JOB_FAILURE"]
#
# [slurm]
# plugstack = ["required /case/plugin.so"]
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job fails, exit 1"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["init", "init_post_opt"], LAUNCHER = ["salloc", "sbatch"] }
# drained = false
# job_fails = true
# exit_code = 1
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job fails, exit 0"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "exit", LAUNCHER = "salloc" }
# drained = false
# job_fails = true
# exit_code = 0
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job does not fail, exit 0"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "exit", LAUNCHER = "sbatch" }
# drained = false
# job_fails = false
# exit_code = 0
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { HOOK = ["init", "init_post_opt"], RESULT = "-ESPANK_ERROR" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = ["init", "init_post_opt"] }
# exit_code = 1
# drained = false
# jobs = []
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
# params = { HOOK = "exit", RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = "exit" }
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
