#!/bin/sh
# /// crossver
# title = "Which ways to name a time zone in TZ does date understand?"
# label = "TZ=${ZONE}"
# subject = "coreutils"
# tags = ["date", "time", "time-zone"]
#
# [params]
# ZONE = ["Asia/Tokyo", "Japan", "JST-9", "UTC+9"]
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { ZONE = ["Asia/Tokyo", "Japan", "JST-9"] }
# exit_code = 0
# stdout = "+0900 JST\n2024-07-01 21:00:00\n"
# stderr = ""
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { ZONE = ["Asia/Tokyo", "Japan", "JST-9"] }
# exit_code = 0
# stdout = "+0900 +09:00\n"
# stderr = "date: invalid date '@1719835200'\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { ZONE = ["Asia/Tokyo", "Japan", "JST-9"] }
# exit_code = 0
# stdout = "+0900 UTC\n2024-07-01 12:00:00\n"
# stderr = ""
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { ZONE = "UTC+9" }
# exit_code = 0
# stdout = "-0900 UTC\n2024-07-01 03:00:00\n"
# stderr = ""
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { ZONE = "UTC+9" }
# exit_code = 0
# stdout = "-0900 -09:00\n"
# stderr = "date: invalid date '@1719835200'\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { ZONE = "UTC+9" }
# exit_code = 0
# stdout = "-0900 UTC\n2024-07-01 12:00:00\n"
# stderr = ""
# ///
# These zones have no daylight saving, so the answer is the same all year.
export TZ="$ZONE"
date '+%z %Z'
date -d @1719835200 '+%F %T'
