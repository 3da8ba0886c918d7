#!/bin/sh
# /// crossver
# title = "Does mkdir -m 2775 set the setgid bit?"
# link = "https://github.com/uutils/coreutils/issues/12709"
# subject = "coreutils"
# tags = ["mkdir", "mode", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs\n2775\n"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 0
# stdout = "on tmpfs\n775\n"
# ///
. ./scaffold
filesystem /case
mkdir -m 2775 team && describe %m team
