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
# ///
cluster upgrade clients
echo "$NEED /case/plugin.so" >"${SLURM_CONF%/*}/plugstack.conf"
# shellcheck disable=SC2016
srun sh -c 'echo "the task ran ${GREETING:-without the plugin}"' 2>srun.err || echo 'srun failed'
# srun and slurmstepd both report the plugin, in no fixed order.
grep -m 1 -o 'Incompatible.*' srun.err
cluster settle
if cluster upgrade nodes 2>/dev/null; then echo 'slurmd restarts'; else echo 'slurmd does not restart'; fi
