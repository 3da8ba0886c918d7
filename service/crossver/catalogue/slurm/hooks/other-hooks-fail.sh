#!/bin/sh
# /// crossver
# title = "Do the controller's and the tasks' prologs and epilogs drain the node when they fail?"
# label = "${HOOK} exits 1"
# subject = "slurm"
# tags = ["drain", "prolog", "epilog"]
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
# HOOK = ["PrologSlurmctld", "EpilogSlurmctld", "TaskProlog", "TaskEpilog"]
#
# [slurm]
# conf_lines = ["${HOOK}=/case/hook"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "PrologSlurmctld" }
# exit_code = 0
# drained = false
# jobs = ["CANCELLED"]
# stdout = "the job never started\n"
# stderr = ""
#
# [[expect]]
# on = "slurm@20.11"
# params = { HOOK = ["EpilogSlurmctld", "TaskProlog", "TaskEpilog"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the job ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = ["EpilogSlurmctld", "TaskEpilog"] }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "the job ran\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "TaskProlog" }
# exit_code = 0
# drained = false
# jobs = ["FAILED"]
# stdout = "the job never started\n"
# stderr = ""
# ///
sbatch --quiet --no-requeue --wrap 'touch started'
until [ -e ran ]; do sleep 0.2; done
cluster settle
if [ -e started ]; then echo "the job ran"; else echo "the job never started"; fi
