#!/bin/sh
# /// crossver
# title = "How does each of ls's quoting options write odd names?"
# label = "ls ${OPTION}"
# subject = "coreutils"
# tags = ["ls", "quoting"]
# include = ["scaffold"]
#
# [params]
# OPTION = ["-Q", "-q", "--quoting-style=shell-escape"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { OPTION = "-Q" }
# exit_code = 0
# stdout = "\"a b\" \"it's\" \"new\\nline\" \"é\"\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37"]
# params = { OPTION = "-Q" }
# exit_code = 0
# stdout = "\"a b\" \"it's\" \"new?line\" \"é\"\n"
#
# [[expect]]
# on = "busybox@1.38"
# params = { OPTION = "-Q" }
# exit_code = 0
# stdout = "\"a b\" \"it's\" \"new\\nline\" \"\\303\\251\"\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12", "busybox@1.38",
# ]
# params = { OPTION = "-q" }
# exit_code = 0
# stdout = "a b it's new?line é\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { OPTION = "-q" }
# exit_code = 0
# stdout = "'a b' \"it's\" 'new'$'\\n''line' é\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37"]
# params = { OPTION = "-q" }
# exit_code = 1
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { OPTION = "--quoting-style=shell-escape" }
# exit_code = 0
# stdout = "'a b' \"it's\" 'new'$'\\n''line' é\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { OPTION = "--quoting-style=shell-escape" }
# exit_code = 1
# ///
. ./scaffold
folders odd
files "odd/a b" "odd/it's" "$(printf 'odd/new\nline')" odd/é
ls "$OPTION" odd > listing && one_line < listing
