#!/bin/sh
# /// crossver
# title = "Does mv -n succeed when it skips a file?"
# link = "https://github.com/bottlerocket-os/bottlerocket-update-operator/pull/731"
# subject = "coreutils"
# tags = ["mv", "rename", "exit-code", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11", "uutils@0.0.17", "uutils@0.0.30",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nold\n"
#
# [[expect]]
# on = ["gnu@9.3", "gnu@9.4"]
# exit_code = 0
# stdout = "on tmpfs\nrc=1\nold\n"
# stderr = "mv: not replacing 'to'\n"
# ///
. ./scaffold
filesystem /case
echo new > from; echo old > to
mv -n from to; echo "rc=$?"
contents to
