#!/bin/sh
# /// crossver
# title = "Does date -r print the file's time when the format comes first?"
# link = "https://github.com/iiab/iiab/issues/4060"
# subject = "coreutils"
# tags = ["date", "time"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "rc=0\nfile time\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 0
# stdout = "rc=0\nnot the file time\n"
# ///
. ./scaffold
files marker
set_time 981173106 marker
got=$(date +%s -r marker); echo "rc=$?"
if [ "$got" = 981173106 ]; then echo "file time"; else echo "not the file time"; fi
