#!/bin/sh
# /// crossver
# title = "Does ls write odd names unchanged when its output is not a terminal?"
# subject = "coreutils"
# tags = ["ls", "quoting"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "a b$ new$ line$ not\\377utf8$ \\303\\251$\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 101
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37"]
# exit_code = 0
# stdout = "a b$ new?line$ not?utf8$ \\303\\251$\n"
# ///
. ./scaffold
folders odd
files "odd/a b" "$(printf 'odd/new\nline')" "$(printf 'odd/not\377utf8')" odd/é
ls odd > listing || exit
LC_ALL=C sed -n l listing | one_line
