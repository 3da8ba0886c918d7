#!/bin/sh
# /// crossver
# title = "With what exit code does ls refuse an option's value?"
# label = "ls -l ${OPTION}"
# subject = "coreutils"
# tags = ["ls", "exit-code"]
# include = ["scaffold"]
#
# [params]
# OPTION = ["--color=sometimes", "--time-style=never", "--block-size=0"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12",
# ]
# params = { OPTION = "--color=sometimes" }
# exit_code = 1
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { OPTION = "--color=sometimes" }
# exit_code = 2
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { OPTION = "--color=sometimes" }
# exit_code = 0
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# params = { OPTION = ["--time-style=never", "--block-size=0"] }
# exit_code = 2
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { OPTION = "--time-style=never" }
# exit_code = 2
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { OPTION = "--time-style=never" }
# exit_code = 1
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { OPTION = ["--time-style=never", "--block-size=0"] }
# exit_code = 1
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { OPTION = "--block-size=0" }
# exit_code = 101
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { OPTION = "--block-size=0" }
# exit_code = 134
# ///
. ./scaffold
files report
ls -l "$OPTION" report > /dev/null
