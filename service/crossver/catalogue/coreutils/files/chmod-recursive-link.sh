#!/bin/sh
# /// crossver
# title = "Does chmod -R change what a link in the tree points to?"
# subject = "coreutils"
# tags = ["chmod", "mode", "symlink", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nsecret 600\n"
# ///
. ./scaffold
filesystem /case
folders site
files secret
set_mode 600 secret
symlink ../secret site/link
chmod -R a+rX site; echo "rc=$?"
describe "%p %m" secret
