#!/bin/sh
# /// crossver
# title = "Does an epilog that fails drain the node, and does the job notice?"
# subject = "slurm"
# tags = ["drain", "epilog"]
# setup = '''
# cat > hook <<END
# #!/bin/sh
# touch /case/ran
# exit 7
# END
# chmod 755 hook
# '''
#
# [slurm]
# conf = { Epilog = "/case/hook" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = true
# jobs = ["COMPLETED"]
# stdout = "srun exits 0\nthe epilog ran\n"
# stderr = ""
# ///
srun true
echo "srun exits $?"
cluster settle
[ -e ran ] && echo "the epilog ran"
