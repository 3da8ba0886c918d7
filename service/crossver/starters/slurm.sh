#!/bin/sh
# /// crossver
# # This header is TOML. Every key is optional; a second # starts a comment.
# title = "Does a failing epilog drain the node?"
# label = "the epilog exits ${CODE}"
# subject = "slurm"
# # tags = ["drain"]
# # link = "https://example.org/the-bug-report"
# # targets = ["slurm@24.11.."]  # Otherwise every version.
# # include = ["plugin.c"]       # Files beside this one, copied into the work directory.
# # user = "root"                # Otherwise tester, who has no privileges.
#
# # Runs as the sandbox's root, before any daemon. It may call gcc, g++ and make.
# setup = '''
# printf '#!/bin/sh\nexit %s\n' "$CODE" > epilog
# chmod 755 epilog
# '''
#
# # Each combination of values is a row, and is in the environment of setup and the script.
# [params]
# CODE = ["0", "1"]
#
# # Each cell has a cluster of its own.
# [slurm]
# nodes = 1
# conf = { Epilog = "/case/epilog" }  # These override the default slurm.conf.
# # plugstack = ["required /case/plugin.so"]
#
# # Expectations make it a test. Write them, or let "crossver run --accept" add what it measures.
# # [[expect]]
# # on = "slurm@24.11"
# # params = { CODE = "1" }
# # drained = true
# # jobs = ["COMPLETED"]
# ///

# This runs in /case on the controller, once the nodes are up. Afterwards the cluster settles, and its nodes and
# jobs are compared between versions, with the script's output and exit code.
# It may also call: cluster settle | stop NODE | start NODE | recreate NODE | wait NODE STATE
srun hostname
