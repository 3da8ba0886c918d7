#!/bin/sh
# /// crossver
# title = "What does ls list in a folder that it may read but not enter?"
# subject = "coreutils"
# tags = ["ls", "exit-code", "permissions"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# exit_code = 0
# stdout = "report\nrc=0\n-l rc=1\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 0
# stdout = "report\nrc=0\n-l rc=0\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "rc=1\n-l rc=1\n"
# ///
. ./scaffold
folders shut
files shut/report
set_mode 444 shut
ls shut; echo "rc=$?"
ls -l shut > /dev/null; echo "-l rc=$?"
