#!/bin/sh
# /// crossver
# title = "Can install read /dev/stdin when the destination already exists?"
# link = "https://github.com/uutils/coreutils/issues/12407"
# subject = "coreutils"
# tags = ["install", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "first: rc=0 content=first\nsecond: rc=0 content=second\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = "first: rc=1 content=\nsecond: rc=1 content=\n"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 0
# stdout = "first: rc=0 content=first\nsecond: rc=1 content=first\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need install
for text in first second; do
    echo "$text" | install -m 600 /dev/stdin settings
    echo "$text: rc=$? content=$(contents settings 2> /dev/null)"
done
