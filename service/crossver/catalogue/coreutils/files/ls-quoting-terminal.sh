#!/bin/sh
# /// crossver
# title = "How does ls quote odd names on a terminal?"
# subject = "coreutils"
# tags = ["ls", "quoting"]
# include = ["scaffold", "on-terminal.c"]
# setup = "gcc -o on-terminal on-terminal.c -lutil"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "'a b' \"it's\" 'new'$'\\n''line' plain\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "a b it's new?line plain\n"
# ///
. ./scaffold
folders odd
files "odd/a b" "odd/it's" "$(printf 'odd/new\nline')" odd/plain
./on-terminal ls -1 --color=never odd > listing && one_line < listing
