#!/bin/sh
# /// crossver
# title = "Does install -d fail where a file has the folder's name?"
# link = "https://github.com/uutils/coreutils/issues/13170"
# subject = "coreutils"
# tags = ["install", "exit-code", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 1
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 0
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# exit_code = 127
# ///
. ./scaffold
need install
files taken
install -d taken
