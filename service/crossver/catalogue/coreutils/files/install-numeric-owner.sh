#!/bin/sh
# /// crossver
# title = "Does install -o take a number that no account has?"
# subject = "coreutils"
# tags = ["install", "owner", "deployment"]
# include = ["scaffold"]
# user = "root"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs\n4242:4242\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 1
# stdout = "on tmpfs\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need install
filesystem /case
files built
install -o 4242 -g 4242 built tool && describe %U:%G tool
