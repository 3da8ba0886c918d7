#!/bin/sh
# /// crossver
# title = "What does ls say about a folder that it may not read?"
# subject = "coreutils"
# tags = ["ls", "error-text", "permissions"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 2
# stderr = "ls: cannot open directory 'closed': Permission denied\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stderr = "ls: can't open 'closed': Permission denied\n"
# ///
. ./scaffold
folders closed
set_mode 000 closed
ls closed
