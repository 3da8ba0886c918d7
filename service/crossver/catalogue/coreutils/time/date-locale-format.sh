#!/bin/sh
# /// crossver
# title = "Does the locale change how date writes a day and a time?"
# label = "LC_ALL=${LOCALE}"
# subject = "coreutils"
# tags = ["date", "time", "locale", "output-format"]
#
# [params]
# LOCALE = ["C.UTF-8", "en_US.UTF-8"]
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.0.30", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { LOCALE = "C.UTF-8" }
# exit_code = 0
# stdout = "07/01/24 14:00:00\nthe default format is the locale's\n"
# stderr = ""
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 0
# stdout = "07/01/24 14:00:00\nthe default format is the locale's\n"
# stderr = ""
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 1
# stdout = ""
# stderr = "date: invalid date '@1719842400'\n"
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# params = { LOCALE = "en_US.UTF-8" }
# exit_code = 0
# stdout = "07/01/2024 02:00:00 PM\nthe default format is the locale's\n"
# stderr = ""
#
# [[expect]]
# on = ["uutils@0.0.30", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { LOCALE = "en_US.UTF-8" }
# exit_code = 0
# stdout = "07/01/24 14:00:00\nthe default format is not the locale's\n"
# stderr = ""
# ///
export LC_ALL="$LOCALE"
plain=$(date -d @1719842400)
[ -n "$plain" ] || exit 1
date -d @1719842400 '+%x %X'
# The locale's own format is not printed, because it differs between versions of the C library.
if [ "$plain" = "$(date -d @1719842400 "+$(locale date_fmt)")" ]; then
    echo "the default format is the locale's"
else
    echo "the default format is not the locale's"
fi
