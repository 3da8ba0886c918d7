#!/bin/sh
# /// crossver
# title = "Is a dangling symbolic link an error to ls?"
# subject = "coreutils"
# tags = ["ls", "symlink", "exit-code"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "named rc=0\nnamed, -L rc=2\nin a folder, -lL rc=1\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "named rc=1\nnamed, -L rc=1\nin a folder, -lL rc=1\n"
# ///
. ./scaffold
folders links
symlink nowhere links/dangling
ls links/dangling > /dev/null; echo "named rc=$?"
ls -L links/dangling > /dev/null; echo "named, -L rc=$?"
ls -lL links > /dev/null; echo "in a folder, -lL rc=$?"
