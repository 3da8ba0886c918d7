#!/bin/sh
# /// crossver
# title = "What does an error from a SPANK callback on the node (remote context) do?"
# label = "${HOOK} returns ${RESULT} under ${LAUNCHER}"
# link = "https://slurm.schedmd.com/spank.html"
# subject = "slurm"
# tags = ["spank", "spank-table", "drain"]
# include = ["spank"]
# setup = "sh spank/build.sh remote"
#
# [params]
# HOOK = [
#   "init", "init_post_opt", "user_init", "task_init_privileged", "task_init", "task_post_fork", "task_exit", "exit",
# ]
# LAUNCHER = ["srun", "salloc", "sbatch"]
# RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR", "ESPANK_JOB_FAILURE"]
#
# [slurm]
# plugstack = ["required /case/plugin.so"]
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job does not fail, exit 0"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["user_init", "task_post_fork"], LAUNCHER = "srun" }
# drained = false
# job_fails = false
# exit_code = 0
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job fails, exit 1"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["task_init_privileged", "task_init"], LAUNCHER = ["srun", "salloc"] }
# drained = false
# job_fails = true
# exit_code = 1
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job does not fail, exit 0"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "task_exit", LAUNCHER = ["srun", "salloc"] }
# drained = false
# job_fails = false
# exit_code = 0
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job does not fail, exit 0"
# on = "slurm@22.05"
# params = { HOOK = ["user_init", "task_post_fork"], LAUNCHER = "salloc" }
# drained = false
# job_fails = false
# exit_code = 0
#
# [[documented]]
# source = "man spank, Errors"
# says = "the node drains, the job does not fail"
# on = "slurm@22.05"
# params = { HOOK = ["user_init", "task_post_fork"], LAUNCHER = "sbatch" }
# drained = true
# job_fails = false
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job fails"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["task_init_privileged", "task_init"], LAUNCHER = "sbatch" }
# drained = false
# job_fails = true
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job does not fail"
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "task_exit", LAUNCHER = "sbatch" }
# drained = false
# job_fails = false
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job fails, exit 1"
# on = ["slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["user_init", "task_post_fork"], LAUNCHER = "salloc" }
# drained = false
# job_fails = true
# exit_code = 1
#
# [[documented]]
# source = "man spank, Errors"
# says = "the node drains, the job fails"
# on = ["slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["user_init", "task_post_fork"], LAUNCHER = "sbatch" }
# drained = true
# job_fails = true
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job does not fail, exit 1"
# on = "slurm@26.05"
# params = { HOOK = "init", LAUNCHER = ["srun", "salloc"] }
# drained = false
# job_fails = false
# exit_code = 1
#
# [[documented]]
# source = "man spank, Errors"
# says = "the node drains, the job does not fail"
# on = "slurm@26.05"
# params = { HOOK = "init", LAUNCHER = "sbatch" }
# drained = true
# job_fails = false
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params.HOOK = ["init", "init_post_opt", "user_init", "task_post_fork"]
# params.LAUNCHER = ["srun", "salloc"]
# params.RESULT = "-ESPANK_ERROR"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# params = { HOOK = ["init", "init_post_opt"], LAUNCHER = "srun", RESULT = "-ESPANK_ERROR" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = ["init", "init_post_opt"], LAUNCHER = "srun" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED"]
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
# params = { HOOK = ["task_exit", "exit"], RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = ["task_exit", "exit"] }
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
# on = "slurm@24.11"
# params.HOOK = ["init", "init_post_opt", "user_init", "task_init_privileged", "task_init", "task_post_fork"]
# params.LAUNCHER = "salloc"
# params.RESULT = "-ESPANK_ERROR"
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# params.HOOK = ["user_init", "task_init_privileged", "task_init", "task_post_fork"]
# params.LAUNCHER = ["srun", "salloc"]
# params.RESULT = "-ESPANK_ERROR"
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.HOOK = ["init", "init_post_opt", "user_init", "task_init_privileged", "task_init", "task_post_fork"]
# params.LAUNCHER = "salloc"
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.HOOK = ["user_init", "task_init_privileged", "task_init", "task_post_fork"]
# params.LAUNCHER = ["srun", "salloc"]
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params = { HOOK = ["task_init_privileged", "task_init"], LAUNCHER = ["srun", "salloc"], RESULT = "-ESPANK_ERROR" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05"]
# params.HOOK = ["init", "init_post_opt", "user_init", "task_post_fork"]
# params.LAUNCHER = "sbatch"
# params.RESULT = "-ESPANK_ERROR"
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# params.HOOK = ["init", "init_post_opt", "user_init", "task_post_fork"]
# params.LAUNCHER = "sbatch"
# params.RESULT = "-ESPANK_ERROR"
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.HOOK = ["init", "init_post_opt", "user_init", "task_post_fork"]
# params.LAUNCHER = "sbatch"
# params.RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR"]
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = ["user_init", "task_post_fork"], LAUNCHER = "sbatch" }
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.HOOK = ["init", "init_post_opt", "task_init_privileged", "task_init"]
# params.LAUNCHER = "sbatch"
# params.RESULT = "ESPANK_JOB_FAILURE"
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = ["task_init_privileged", "task_init"], LAUNCHER = "sbatch" }
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { HOOK = ["task_init_privileged", "task_init"], LAUNCHER = "sbatch", RESULT = "-ESPANK_ERROR" }
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
# ///
exec sh spank/launch.sh
