#!/bin/sh
# /// crossver
# title = "What does slurm_spank_init_failure_mode change?"
# label = "${PLUGIN}, mode ${MODE}: ${HOOK} (${CONTEXT}) returns ${RESULT} under ${LAUNCHER}"
# link = "https://slurm.schedmd.com/spank.html"
# subject = "slurm"
# tags = ["spank", "spank-table", "drain"]
# include = ["spank"]
# setup = "sh spank/build.sh $CONTEXT"
#
# [params]
# PLUGIN = ["required", "optional"]
# CONTEXT = ["local", "allocator", "remote", "slurmd"]
# HOOK = ["init", "init_post_opt"]
# MODE = ["ESPANK_NODE_FAILURE", "ESPANK_JOB_FAILURE"]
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
# plugstack = ["${PLUGIN} /case/plugin.so"]
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job fails, exit 1"
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "local", HOOK = ["init", "init_post_opt"], LAUNCHER = "srun" }
# drained = false
# job_fails = true
# exit_code = 1
#
# [[documented]]
# source = "man spank, Errors"
# says = "no drain, the job fails, exit 1"
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "allocator", HOOK = ["init", "init_post_opt"], LAUNCHER = ["salloc", "sbatch"] }
# drained = false
# job_fails = true
# exit_code = 1
#
# [[documented]]
# source = "man spank, SPANK plugins"
# says = "with ESPANK_NODE_FAILURE, a failed init drains the node"
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "remote", HOOK = "init", MODE = "ESPANK_NODE_FAILURE" }
# drained = true
#
# [[documented]]
# source = "man spank, SPANK plugins"
# says = "with ESPANK_JOB_FAILURE, a failed init fails the job and spares the node"
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "remote", HOOK = "init", MODE = "ESPANK_JOB_FAILURE" }
# drained = false
# job_fails = true
#
# [[documented]]
# source = "man spank, Configuration"
# says = "an optional plugin's failure is only a warning"
# on = "slurm@26.05"
# params = { PLUGIN = "optional" }
# drained = false
# job_fails = false
# exit_code = 0
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { MODE = "ESPANK_NODE_FAILURE" }
# status = "setup-failed"
# exit_code = 1
# stderr_has = "‘ESPANK_NODE_FAILURE’ undeclared here"
#
# [[expect]]
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "local", LAUNCHER = "srun" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "allocator" }
# exit_code = 1
# drained = false
# jobs = []
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = ["local", "remote"], LAUNCHER = "salloc" }
# exit_code = 1
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "local", LAUNCHER = "sbatch" }
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.PLUGIN = "required"
# params.CONTEXT = ["local", "remote"]
# params.HOOK = "init"
# params.MODE = "ESPANK_JOB_FAILURE"
# params.LAUNCHER = "sbatch"
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.PLUGIN = "required"
# params.CONTEXT = ["local", "remote"]
# params.HOOK = "init_post_opt"
# params.LAUNCHER = "sbatch"
# params.RESULT = "ESPANK_JOB_FAILURE"
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { MODE = "ESPANK_JOB_FAILURE" }
# status = "setup-failed"
# exit_code = 1
# stderr_has = "‘ESPANK_JOB_FAILURE’ undeclared here"
#
# [[expect]]
# on = "slurm@26.05"
# params = { PLUGIN = "required", CONTEXT = "remote", LAUNCHER = "srun" }
# exit_code = 1
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.PLUGIN = "required"
# params.CONTEXT = "remote"
# params.MODE = "ESPANK_NODE_FAILURE"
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
# params.PLUGIN = "required"
# params.CONTEXT = "remote"
# params.HOOK = "init"
# params.MODE = "ESPANK_NODE_FAILURE"
# params.LAUNCHER = "sbatch"
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "callback ran\ntask never ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params.PLUGIN = "required"
# params.CONTEXT = "remote"
# params.HOOK = "init_post_opt"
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
# params = { PLUGIN = "required", CONTEXT = "slurmd" }
# status = "cluster-failed"
# stderr_has = "error: callback ran"
#
# [[expect]]
# on = "slurm@26.05"
# params = { PLUGIN = "optional" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
# ///
exec sh spank/launch.sh
