#!/bin/sh
# /// crossver
# title = "Does mv -T from another mount spare a destination that is not empty?"
# subject = "coreutils"
# tags = ["mv", "rename", "data-loss", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nrc=1\nlive/old\n"
# ///
. ./scaffold
another_mount
folders "$elsewhere/staged" live
files "$elsewhere/staged/new" live/old
mv -T "$elsewhere/staged" live; echo "rc=$?"
tree live
