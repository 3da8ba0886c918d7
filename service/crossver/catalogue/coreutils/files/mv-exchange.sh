#!/bin/sh
# /// crossver
# title = "Where does mv --exchange swap two folders?"
# subject = "coreutils"
# tags = ["mv", "rename", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "uutils@0.0.17", "uutils@0.0.30", "busybox@1.30",
#     "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs\nrc=1\nlive/old staged/new\n"
#
# [[expect]]
# on = ["gnu@9.7", "gnu@9.10", "gnu@9.11", "uutils@0.12"]
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nlive/new staged/old\n"
#
# [[expect]]
# on = "gnu@9.5"
# exit_code = 0
# stdout = "on tmpfs\nrc=1\nlive/old staged/new\n"
# stderr = "mv: cannot exchange 'staged' and 'live': Operation not supported\n"
# ///
. ./scaffold
filesystem /case
folders live staged
files live/old staged/new
mv --exchange -T staged live; echo "rc=$?"
tree live staged
