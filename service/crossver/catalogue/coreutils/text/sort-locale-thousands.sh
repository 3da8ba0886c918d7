#!/bin/sh
# /// crossver
# title = "Does sort -n read 1,000 as a thousand?"
# label = "LC_ALL=${LOCALE}"
# subject = "coreutils"
# tags = ["sort", "sorting", "locale"]
#
# [params]
# LOCALE = ["C.UTF-8", "en_US.UTF-8"]
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12",
# ]
# params = { LOCALE = "C.UTF-8" }
# exit_code = 0
# stdout = "1,000\n3\n20,000\n900\n"
# stderr = ""
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "1,000\n3\n20,000\n900\n"
# stderr = ""
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12",
# ]
# params = { LOCALE = "en_US.UTF-8" }
# exit_code = 0
# stdout = "3\n900\n1,000\n20,000\n"
# stderr = ""
# ///
printf '%s\n' 20,000 900 1,000 3 | LC_ALL=$LOCALE sort -n
