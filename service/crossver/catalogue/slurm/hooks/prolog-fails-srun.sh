#!/bin/sh
# /// crossver
# title = "What does srun print when the node's prolog fails?"
# link = "https://github.com/mknoxnv/ubuntu-slurm/issues/4"
# subject = "slurm"
# tags = ["drain", "prolog", "srun", "error-text"]
# race = "srun reports its failure while the controller cancels the job, which ends FAILED or CANCELLED"
# setup = '''
# cat > hook <<END
# #!/bin/sh
# touch /case/ran
# exit 1
# END
# chmod 755 hook
# '''
#
# [slurm]
# conf = { Prolog = "/case/hook", KillWait = "1" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# drained = true
# stdout = "srun exits 182\nthe prolog ran\n"
# stderr_has = "Task launch for StepId=<job>.0 failed on node n1: Job prolog failed"
# ///
srun true
echo "srun exits $?"
[ -e ran ] && echo "the prolog ran"
