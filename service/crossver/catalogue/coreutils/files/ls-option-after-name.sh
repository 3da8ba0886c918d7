#!/bin/sh
# /// crossver
# title = "Does ls read an option that follows a name, even with POSIXLY_CORRECT?"
# subject = "coreutils"
# tags = ["ls", "options"]
# include = ["scaffold"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 0
# stdout = "plain rc=0 b a\nPOSIXLY_CORRECT rc=2 a b\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "uutils@0.12"]
# exit_code = 0
# stdout = "plain rc=0 b a\nPOSIXLY_CORRECT rc=0 b a\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "plain rc=0 b a\nPOSIXLY_CORRECT rc=1 a b\n"
# ///
. ./scaffold
files a b
ls a b -r > listing; echo "plain rc=$? $(one_line < listing)"
POSIXLY_CORRECT=1 ls a b -r > listing; echo "POSIXLY_CORRECT rc=$? $(one_line < listing)"
