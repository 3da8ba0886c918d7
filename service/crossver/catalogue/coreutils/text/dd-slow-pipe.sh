#!/bin/sh
# /// crossver
# title = "Does dd write all of a large block into a pipe that is read late?"
# link = "https://github.com/megastep/makeself/issues/357"
# subject = "coreutils"
# tags = ["dd", "data-loss"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "3000000\n1+0 records in\n1+0 records out\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = "1031\n1+0 records in\n0+1 records out\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# exit_code = 0
# stdout = "7\n1+0 records in\n0+1 records out\n"
# ///
# One large block, with a newline near its start.
perl -e 'print "header\n", "\0" x 2999993' > payload
dd if=payload bs=3000000 count=1 2> dd.err | perl -e 'sleep 1; local $/; print length(<STDIN>), "\n"'
grep records dd.err
