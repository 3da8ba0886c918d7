#!/bin/sh
# /// crossver
# title = "Can a job that was submitted from another job run srun, when their --cpus-per-task differ?"
# label = "the inner job has ${INNER}"
# link = "https://github.com/scalableminds/webknossos-libs/pull/1483"
# subject = "slurm"
# tags = ["sbatch", "srun", "error-text"]
#
# [params]
# INNER = ["--cpus-per-task=1", "--ntasks=1"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11"]
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "the step ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { INNER = "--cpus-per-task=1" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "COMPLETED"]
# stdout = "the step ran\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { INNER = "--ntasks=1" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED", "FAILED"]
# stdout = "srun: fatal: cpus-per-task set by two different environment variables SLURM_CPUS_PER_TASK=1 != SLURM_TRES_PER_TASK=cpu=2\n"
# stderr = ""
# ///
sbatch --quiet -c 2 --wrap "sbatch $INNER -o inner.out --wrap 'srun echo the step ran'"
cluster settle
cat inner.out
