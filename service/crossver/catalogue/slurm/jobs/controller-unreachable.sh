#!/bin/sh
# /// crossver
# title = "What do the commands say when they cannot reach the controller?"
# link = "https://github.com/broadinstitute/cromwell/issues/5400"
# subject = "slurm"
# tags = ["sbatch", "squeue", "sinfo", "scontrol", "error-text", "exit-code"]
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# sbatch: error: Batch job submission failed: Unable to contact slurm controller (connect failure)
# sbatch --wrap true: exits 1
# slurm_load_jobs error: Unable to contact slurm controller (connect failure)
# squeue -j 7: exits 1
# slurm_load_partitions: Unable to contact slurm controller (connect failure)
# sinfo: exits 1
# Slurmctld(primary) at ctl is DOWN
# scontrol ping: exits 0
# """
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = """
# sbatch: error: Batch job submission failed: Unable to contact slurm controller (connect failure)
# sbatch --wrap true: exits 1
# slurm_load_jobs error: Unable to contact slurm controller (connect failure)
# squeue -j 7: exits 1
# slurm_load_partitions: Unable to contact slurm controller (connect failure)
# sinfo: exits 1
# Slurmctld(primary) at ctl is DOWN
# scontrol ping: exits 1
# """
# stderr = ""
# ///
# Nothing listens on this port.
{ cat "$SLURM_CONF"; echo SlurmctldPort=6000; echo MessageTimeout=1; } > elsewhere.conf
export SLURM_CONF="$PWD/elsewhere.conf"
exec 2>&1
for call in 'sbatch --wrap true' 'squeue -j 7' sinfo 'scontrol ping'; do
    $call
    echo "$call: exits $?"
done
