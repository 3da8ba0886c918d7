#!/bin/sh
# /// crossver
# title = "Which keys does sinfo --json have at its top level?"
# link = "https://github.com/facebookresearch/lingua/issues/10"
# subject = "slurm"
# tags = ["sinfo", "json", "parsed-output"]
#
# [[expect]]
# on = "slurm@20.11"
# exit_code = 1
# drained = false
# jobs = []
# stdout = ""
# stderr = "sinfo: unrecognized option '--json'\nTry \"sinfo --help\" for more information\n"
#
# [[expect]]
# on = "slurm@22.05"
# exit_code = 0
# drained = false
# jobs = []
# stdout = "errors\nmeta\nnodes\n"
# stderr = ""
#
# [[expect]]
# on = ["slurm@24.11", "slurm@26.05"]
# exit_code = 0
# drained = false
# jobs = []
# stdout = "errors\nmeta\nsinfo\nwarnings\n"
# stderr = ""
# ///
sinfo --json >sinfo.json || exit
# The first key's indentation is that of the top level.
indent=$(sed -n '2s/".*//p' sinfo.json)
sed -n "s/^$indent\"\([a-z_]*\)\".*/\1/p" sinfo.json | sort
