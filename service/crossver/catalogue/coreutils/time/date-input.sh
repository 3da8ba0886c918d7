#!/bin/sh
# /// crossver
# title = "Which ways to write a date does date -d understand?"
# label = "date -d '${DATE}'"
# link = "https://github.com/strace/strace/issues/312"
# subject = "coreutils"
# tags = ["date", "time"]
#
# [params]
# DATE = ["Sat, 03 Feb 2001 04:05:06 +0000", "2001-01-31 + 1 month", "2001-02-30"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# params = { DATE = "Sat, 03 Feb 2001 04:05:06 +0000" }
# exit_code = 0
# stdout = "2001-02-03T04:05:06\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = ""
#
# [[expect]]
# on = ["uutils@0.0.30", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { DATE = ["Sat, 03 Feb 2001 04:05:06 +0000", "2001-01-31 + 1 month"] }
# exit_code = 1
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# params = { DATE = "2001-01-31 + 1 month" }
# exit_code = 0
# stdout = "2001-03-03T00:00:00\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12",
# ]
# params = { DATE = "2001-02-30" }
# exit_code = 1
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { DATE = "2001-02-30" }
# exit_code = 0
# stdout = "2001-03-02T00:00:00\n"
# ///
date -d "$DATE" +%FT%T
