#!/bin/sh
# /// crossver
# title = "Does a SPANK plugin that was built for an older version still load?"
# label = "${NEED}, built for ${OLD}"
# link = "https://slurm.schedmd.com/upgrades.html"
# subject = "slurm"
# tags = ["upgrade", "spank", "error-text"]
# targets = ["slurm@24.11.."]
# user = "root"
# include = ["greeting.c"]
# setup = "gcc -shared -fPIC -o plugin.so greeting.c"
#
# [params]
# OLD = ["slurm@22.05", "slurm@24.11"]
# NEED = ["required", "optional"]
#
# [slurm]
# versions = { clients = "${OLD}" }  # setup runs with the clients' headers.
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { OLD = "slurm@22.05", NEED = "required" }
# exit_code = 0
# drained = false
# jobs = []
# stdout = "srun failed\nIncompatible Slurm plugin /case/plugin.so version (22.05.8)\nslurmd does not restart\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# params = { OLD = "slurm@22.05", NEED = "optional" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = """
# the task ran without the plugin
# Incompatible Slurm plugin /case/plugin.so version (22.05.8)
# slurmd restarts
# """
# stderr = ""
#
# [[expect]]
# on = "slurm@24.11"
# params = { OLD = "slurm@24.11" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the task ran with the plugin\nslurmd restarts\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { OLD = "slurm@24.11", NEED = "required" }
# exit_code = 0
# drained = false
# jobs = []
# stdout = "srun failed\nIncompatible Slurm plugin /case/plugin.so version (24.11.5)\nslurmd does not restart\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { OLD = "slurm@24.11", NEED = "optional" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = """
# the task ran without the plugin
# Incompatible Slurm plugin /case/plugin.so version (24.11.5)
# slurmd restarts
# """
# stderr = ""
# ///
cluster upgrade clients
echo "$NEED /case/plugin.so" >"${SLURM_CONF%/*}/plugstack.conf"
# shellcheck disable=SC2016
srun sh -c 'echo "the task ran ${GREETING:-without the plugin}"' 2>srun.err || echo 'srun failed'
# srun and slurmstepd both report the plugin, in no fixed order.
grep -m 1 -o 'Incompatible.*' srun.err
cluster settle
if cluster upgrade nodes 2>/dev/null; then echo 'slurmd restarts'; else echo 'slurmd does not restart'; fi
