#!/bin/sh
# /// crossver
# title = "What does date -d make of a time that daylight saving skips or repeats?"
# label = "${DATE} in Mexico City"
# subject = "coreutils"
# tags = ["date", "time", "time-zone"]
#
# [params]
# DATE = ["2022-04-03 02:30:00", "2022-07-01 12:00:00", "2022-10-30 01:30:00"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# params = { DATE = "2022-04-03 02:30:00" }
# exit_code = 1
# stdout = ""
# stderr = "date: invalid date ‘2022-04-03 02:30:00’\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { DATE = "2022-04-03 02:30:00" }
# exit_code = 0
# stdout = ""
# stderr = "date: invalid date '2022-04-03 02:30:00'\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { DATE = "2022-04-03 02:30:00" }
# exit_code = 0
# stdout = "2022-04-03 02:30:00 -0600\n"
# stderr = ""
#
# [[expect]]
# on = ["uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { DATE = "2022-04-03 02:30:00" }
# exit_code = 0
# stdout = "2022-04-03 03:30:00 -0500\n"
# stderr = ""
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { DATE = "2022-07-01 12:00:00" }
# exit_code = 0
# stdout = "2022-07-01 12:00:00 -0500\n"
# stderr = ""
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { DATE = "2022-07-01 12:00:00" }
# exit_code = 0
# stdout = ""
# stderr = "date: invalid date '2022-07-01 12:00:00'\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { DATE = "2022-07-01 12:00:00" }
# exit_code = 0
# stdout = "2022-07-01 12:00:00 -0600\n"
# stderr = ""
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { DATE = "2022-10-30 01:30:00" }
# exit_code = 0
# stdout = "2022-10-30 01:30:00 -0500\n"
# stderr = ""
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { DATE = "2022-10-30 01:30:00" }
# exit_code = 0
# stdout = ""
# stderr = "date: invalid date '2022-10-30 01:30:00'\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { DATE = "2022-10-30 01:30:00" }
# exit_code = 0
# stdout = "2022-10-30 01:30:00 -0600\n"
# stderr = ""
# ///
# The first time was skipped, the second is in summer, and the third came twice.
# Some versions apply today's offset to any date. In this zone that is steady, since its clocks no longer change.
TZ=America/Mexico_City date -d "$DATE" '+%F %T %z'
