#!/bin/sh
# /// crossver
# title = "Does chmod 755 clear a folder's setgid bit?"
# subject = "coreutils"
# tags = ["chmod", "mode", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "on tmpfs\n2755\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "on tmpfs\n755\n"
# ///
. ./scaffold
filesystem /case
folders team
set_mode 2775 team
chmod 755 team && describe %m team
