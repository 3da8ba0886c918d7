#!/bin/sh
# Prints a line for each thing that a cell's cluster runs and the image lacks.
set +e

for program in slurmd sbatch srun scontrol sinfo squeue munged hostname unshare nsenter grep cat tail mkfifo; do
    has "$program" || echo "lacks $program"
done
[ -x /bin/bash ] || echo 'lacks /bin/bash'
# BusyBox's programs of these names know no such options.
ip -V >/dev/null 2>&1 || echo "lacks iproute2's ip"
setpriv --version >/dev/null 2>&1 || busybox nsenter --help >/dev/null 2>&1 || echo "lacks util-linux's setpriv"
! has munged || munged --version >/dev/null 2>&1 || echo 'lacks a munged that starts'
! has slurmd || [ "$(slurmd -V 2>&1)" = "$(slurmctld -V 2>&1)" ] || echo "lacks a slurmd of slurmctld's version"
