#!/bin/sh
# /// crossver
# title = "What does date print for %N and %3N?"
# link = "https://github.com/CISOfy/lynis/issues/1315"
# subject = "coreutils"
# tags = ["date", "time", "output-format"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# exit_code = 0
# stdout = "981173106 000000000 000\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = ""
#
# [[expect]]
# on = "uutils@0.0.30"
# exit_code = 1
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "981173106 %N %3N\n"
# ///
date -d '2001-02-03 04:05:06' '+%s %N %3N'
