#!/bin/sh
# /// crossver
# title = "What does an error from a SPANK callback in slurmd do?"
# label = "${HOOK} returns ${RESULT} under ${LAUNCHER}"
# link = "https://slurm.schedmd.com/spank.html"
# subject = "slurm"
# tags = ["spank", "spank-table", "drain"]
# user = "root"
# include = ["spank"]
# setup = "sh spank/build.sh slurmd"
#
# [params]
# HOOK = ["init", "slurmd_exit"]
# LAUNCHER = ["srun", "salloc", "sbatch"]
# RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR", "ESPANK_JOB_FAILURE"]
#
# [slurm]
# plugstack = ["required /case/plugin.so"]
#
# [[documented]]
# source = "man spank, Errors"
# says = "it has no row for the slurmd context"
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# params = { HOOK = "init", RESULT = "-ESPANK_ERROR" }
# status = "cluster-failed"
# stderr_has = "slurmd: error: callback ran"
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = "init" }
# status = "cluster-failed"
# stderr_has = "error: callback ran"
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
# params = { HOOK = "slurmd_exit", RESULT = ["-ESPANK_ERROR", "ESPANK_ERROR"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "callback ran\ntask ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { HOOK = "slurmd_exit" }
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
if [ "$HOOK" = slurmd_exit ]; then
    # "cluster stop" would kill slurmd before it could call the plugin.
    pkill -x slurmd
    while pgrep -x slurmd >/dev/null; do sleep 0.1; done
    cluster start n1
fi
exec sh spank/launch.sh
