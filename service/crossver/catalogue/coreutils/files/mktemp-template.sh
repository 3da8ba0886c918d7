#!/bin/sh
# /// crossver
# title = "Does mktemp take a template with four Xs, or with a suffix?"
# link = "https://github.com/lando/core/issues/374"
# subject = "coreutils"
# tags = ["mktemp", "options"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "job.XXXXXX rc=0\njob.XXXX rc=0\njob.XXXXXX.sh rc=0\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "job.XXXXXX rc=0\njob.XXXX rc=1\njob.XXXXXX.sh rc=1\n"
# ///
for template in job.XXXXXX job.XXXX job.XXXXXX.sh; do
    mktemp "$template" > /dev/null; echo "$template rc=$?"
done
