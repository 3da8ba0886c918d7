#!/bin/sh
# /// crossver
# title = "Does a prolog that fails drain the node, and what becomes of the batch job?"
# label = "sbatch ${OPTION}"
# link = "https://github.com/nebius/nebius-solutions-library/pull/265"
# subject = "slurm"
# tags = ["drain", "prolog", "sbatch", "requeue"]
# setup = '''
# cat > hook <<END
# #!/bin/sh
# touch /case/ran
# exit 1
# END
# chmod 755 hook
# '''
#
# [params]
# OPTION = ["--requeue", "--no-requeue"]
#
# [slurm]
# conf = { Prolog = "/case/hook" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTION = "--requeue" }
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "the prolog ran\nthe job never started\nPENDING: launch failed requeued held\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@20.11"
# params = { OPTION = "--no-requeue" }
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "the prolog ran\nthe job never started\nCOMPLETED: None\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { OPTION = "--no-requeue" }
# exit_code = 0
# drained = true
# jobs = ["CANCELLED"]
# stdout = "the prolog ran\nthe job never started\nCANCELLED: None\n"
# stderr = ""
# ///
sbatch --quiet "$OPTION" --wrap 'touch started'
cluster settle
[ -e ran ] && echo "the prolog ran"
[ -e started ] || echo "the job never started"
squeue -h -t all -o '%T: %r'
