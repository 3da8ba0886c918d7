#!/bin/sh
# /// crossver
# title = "In what order does ls -v put release names?"
# subject = "coreutils"
# tags = ["ls", "sorting", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "1.9~rc1 1.09 1.9 1.9-rc1 1.9.1 1.10\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "1.09 1.9 1.9-rc1 1.9.1 1.9~rc1 1.10\n"
# ///
. ./scaffold
folders releases
for version in 1.10 1.9 1.9.1 1.9-rc1 1.9~rc1 1.09; do files "releases/$version"; done
ls -v releases > listing && one_line < listing
