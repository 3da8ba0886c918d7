#!/bin/sh
# /// crossver
# title = "How does each of ls's time styles write an old file's time?"
# label = "ls -l ${OPTION}"
# subject = "coreutils"
# tags = ["ls", "time"]
# include = ["scaffold"]
#
# [params]
# OPTION = ["--full-time", "--time-style=long-iso", "--time-style=iso", "--time-style=+%s"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { OPTION = "--full-time" }
# exit_code = 0
# stdout = "2001-02-03 04:05:06.000000000 +0000 report\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { OPTION = "--full-time" }
# exit_code = 0
# stdout = "2001-02-03 04:05:06 +0000 report\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { OPTION = "--time-style=long-iso" }
# exit_code = 0
# stdout = "2001-02-03 04:05 report\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { OPTION = ["--time-style=long-iso", "--time-style=iso", "--time-style=+%s"] }
# exit_code = 1
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { OPTION = "--time-style=iso" }
# exit_code = 0
# stdout = "2001-02-03  report\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { OPTION = "--time-style=+%s" }
# exit_code = 0
# stdout = "981173106 report\n"
# ///
. ./scaffold
files report
set_size 12345 report
set_time 981173106 report
ls -ln "$OPTION" report > listing && sed 's/.* 12345 //' listing
