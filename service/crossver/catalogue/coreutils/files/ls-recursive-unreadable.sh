#!/bin/sh
# /// crossver
# title = "Does ls -R go on past a folder that it may not read, and with what exit code?"
# subject = "coreutils"
# tags = ["ls", "exit-code", "permissions"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 1
# stdout = "top:\nclosed\nopen\n\ntop/open:\nreport\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stdout = "top:\nclosed\nopen\n\ntop/closed:\n\ntop/open:\nreport\n"
# ///
. ./scaffold
folders top top/closed top/open
files top/open/report
set_mode 000 top/closed
ls -R top
