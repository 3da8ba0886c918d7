#!/bin/sh
# /// crossver
# title = "Can a shebang line pass options through env -S?"
# subject = "coreutils"
# tags = ["env", "options"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "split\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 125
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# ///
. ./scaffold
printf '%s\n' '#!/usr/bin/env -S perl -l' 'print "split"' > tool
set_mode 755 tool
./tool
