#!/bin/sh
# /// crossver
# title = "Does ls take a long option cut short, and refuse one that is ambiguous?"
# subject = "coreutils"
# tags = ["ls", "options"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "--rev rc=0 b a\n--re rc=2\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = "--rev rc=0 b a\n--re rc=0\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "--rev rc=1 \n--re rc=1\n"
# ///
. ./scaffold
files a b
ls --rev a b > listing; echo "--rev rc=$? $(one_line < listing)"
ls --re a b > /dev/null; echo "--re rc=$?"
