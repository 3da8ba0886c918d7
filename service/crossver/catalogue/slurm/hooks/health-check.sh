#!/bin/sh
# /// crossver
# title = "Does a health check drain the node by failing, or only by calling scontrol?"
# label = "the check ${ACTION}"
# subject = "slurm"
# tags = ["drain", "health-check"]
# setup = '''
# cat > hook <<END
# #!/bin/sh
# [ -e /case/sick ] || exit 0
# [ "$ACTION" = "exits 1" ] || scontrol update NodeName=n1 State=DRAIN Reason="disk full"
# echo failed >> /case/checks
# exit 1
# END
# chmod 755 hook
# '''
#
# [params]
# ACTION = ["exits 1", "calls scontrol"]
#
# [slurm]
# conf = { HealthCheckProgram = "/case/hook", HealthCheckInterval = "2" }
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { ACTION = "exits 1" }
# exit_code = 0
# drained = false
# jobs = []
# stdout = "idle: none\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@20.11", "slurm@22.05", "slurm@24.11", "slurm@26.05"]
# params = { ACTION = "calls scontrol" }
# exit_code = 0
# drained = true
# jobs = []
# stdout = "drained: disk full\n"
# stderr = ""
# ///
touch checks sick
# Once a second check has ended, Slurm has had the first one's result for a whole interval.
until [ "$(wc -l < checks)" -ge 2 ]; do sleep 0.2; done
sinfo -h -o '%T: %E'
