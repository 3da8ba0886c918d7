#!/bin/sh
# /// crossver
# title = "Does ls obey TIME_STYLE?"
# subject = "coreutils"
# tags = ["ls", "time"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "2001-02-03 04:05 report\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "Feb  3  2001 report\n"
# ///
. ./scaffold
files report
set_size 12345 report
set_time 981173106 report
TIME_STYLE=long-iso ls -ln report > listing && sed 's/.* 12345 //' listing
