#!/bin/sh
# launch.sh [SRUN_OPTION...]: runs one task through the row's LAUNCHER, says whether the callback and the task ran,
# and exits as the launcher did.
task="srun $* touch task-ran"

# Slurm's own messages come from several processes, in no fixed order. The daemons' logs are kept as evidence.
case ${LAUNCHER:?} in
    srun) $task ;;
    salloc) salloc sh -c "$task" ;;
    sbatch) sbatch --wrap "$task" ;;
esac >launcher.log 2>&1
code=$?
cluster settle

if [ ! -s callback-ran ]; then
    echo 'CALLBACK NEVER RAN'
    exit 99
fi
echo 'callback ran'
if [ -e task-ran ]; then echo 'task ran'; else echo 'task never ran'; fi
exit "$code"
