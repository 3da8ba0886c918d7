#!/bin/sh
# /// crossver
# title = "Does stat -c print the fields that scripts ask of it alike?"
# subject = "coreutils"
# tags = ["stat", "output-format"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# exit_code = 0
# stdout = "on tmpfs\n640 -rw-r----- tester regular empty file 981173106 2001-02-03 04:05:06.000000000 +0000 'a b'\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "on tmpfs\n640 -rw-r----- tester regular empty file 981173106 2001-02-03 04:05:06.000000000 +0000 a b\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# exit_code = 0
# stdout = "on tmpfs\n640 -rw-r----- tester regular empty file 981173106 2001-02-03 04:05:06.000000000 +0000 \"a b\"\n"
#
# [[expect]]
# on = "busybox@1.30"
# exit_code = 0
# stdout = "on tmpfs\n640 -rw-r----- tester regular empty file 981173106 2001-02-03 04:05:06.000000000 a b\n"
# ///
. ./scaffold
filesystem /case
files "a b"
set_mode 640 "a b"
set_time 981173106 "a b"
stat -c '%a %A %U %F %Y %y %N' "a b"
