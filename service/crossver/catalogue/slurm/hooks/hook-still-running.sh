#!/bin/sh
# /// crossver
# title = "What do squeue and sinfo show while a slow prolog or epilog runs?"
# label = "during the ${HOOK}"
# subject = "slurm"
# tags = ["prolog", "epilog", "squeue", "sinfo", "parsed-output"]
# setup = '''
# cat > hook <<END
# #!/bin/sh
# touch /case/ran
# until [ -e /case/proceed ]; do sleep 0.2; done
# END
# chmod 755 hook
# '''
#
# [params]
# HOOK = ["Prolog", "Epilog"]
#
# [slurm]
# conf_lines = ["${HOOK}=/case/hook"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "Prolog" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "job RUNNING, reason None\nnode mixed\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "Epilog" }
# exit_code = 0
# drained = false
# jobs = ["COMPLETED"]
# stdout = "job COMPLETING, reason None\nnode completing\n"
# stderr = ""
# ///
sbatch --quiet --wrap true
until [ -e ran ]; do sleep 0.2; done
squeue -h -o 'job %T, reason %r'
sinfo -h -o 'node %T'
touch proceed
