#!/bin/sh
# /// crossver
# title = "Does ls list the files that exist when one of its operands does not?"
# subject = "coreutils"
# tags = ["ls", "exit-code"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 2
# stdout = "report\n\nlogs:\ntoday\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stdout = "report\n\nlogs:\ntoday\n"
# ///
. ./scaffold
folders logs
files report logs/today
ls missing logs report
