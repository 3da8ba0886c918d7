#!/bin/sh
# /// crossver
# title = "Can a job that started on 24.11 finish its step, and launch more, after the cluster is upgraded?"
# label = "upgraded: ${UPGRADED}"
# link = "https://slurm.schedmd.com/upgrades.html"
# subject = "slurm"
# tags = ["upgrade", "sbatch", "srun"]
# targets = ["slurm@24.11.."]
# timeout = 120
#
# [params]
# UPGRADED = ["controller", "controller clients", "controller nodes clients"]
#
# [slurm]
# versions = { controller = "slurm@24.11", nodes = "slurm@24.11", clients = "slurm@24.11" }
#
# [[expect]]
# on = "slurm@24.11"
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the login node's srun launched a step\nthe running step finished\nthe job's own srun launched a step\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { UPGRADED = ["controller", "controller nodes clients"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the login node's srun launched a step\nthe running step finished\nthe job's own srun launched a step\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@26.05"
# params = { UPGRADED = "controller clients" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the running step finished\nthe job's own srun launched a step\n"
# stderr = """
# srun: error: slurm_receive_msgs: [n1:6818] failed: Zero Bytes were transmitted or received
# srun: error: Task launch for StepId=<job>.1 failed on node n1: Zero Bytes were transmitted or received
# srun: error: Application launch failed: Zero Bytes were transmitted or received
# srun: Job step aborted
# """
# ///
mkfifo started go
cat >job <<'END'
#!/bin/sh
srun sh -c 'echo >started; cat go' && echo 'the running step finished'
srun true && echo "the job's own srun launched a step"
END
job=$(sbatch --parsable -o job.out job)
read -r _ <started

# shellcheck disable=SC2086
cluster upgrade $UPGRADED || exit
srun --jobid="$job" --overlap true && echo "the login node's srun launched a step"
: >go
cluster settle
cat job.out
