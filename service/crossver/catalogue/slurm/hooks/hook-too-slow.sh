#!/bin/sh
# /// crossver
# title = "Does a prolog or epilog that outlasts PrologEpilogTimeout drain the node?"
# label = "${HOOK} hangs"
# subject = "slurm"
# tags = ["drain", "prolog", "epilog"]
# setup = '''
# cat > hook <<END
# #!/bin/sh
# touch /case/ran
# exec sleep 300
# END
# chmod 755 hook
# '''
#
# [params]
# HOOK = ["Prolog", "Epilog"]
#
# [slurm]
# conf_lines = ["${HOOK}=/case/hook", "PrologEpilogTimeout=4"]
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "Prolog" }
# exit_code = 0
# drained = true
# jobs = ["PENDING"]
# stdout = "the hook ran\nthe job never started\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { HOOK = "Epilog" }
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "the hook ran\nthe job ran\n"
# stderr = ""
# ///
sbatch --quiet --wrap 'touch started'
cluster settle
[ -e ran ] && echo "the hook ran"
if [ -e started ]; then echo "the job ran"; else echo "the job never started"; fi
