#!/bin/sh
# /// crossver
# title = "Does mv -T put a folder in the place of an empty one, and of a full one?"
# label = "the destination is ${LIVE}"
# subject = "coreutils"
# tags = ["mv", "rename", "deployment"]
# include = ["scaffold"]
#
# [params]
# LIVE = ["empty", "full"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { LIVE = "empty" }
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nsite/live/new\n"
#
# [[expect]]
# on = "busybox@1.30"
# params = { LIVE = "empty" }
# exit_code = 0
# stdout = "on tmpfs\nrc=1\nsite/staged/new\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { LIVE = "full" }
# exit_code = 0
# stdout = "on tmpfs\nrc=1\nsite/live/old site/staged/new\n"
# ///
. ./scaffold
filesystem /case
folders site site/staged site/live
files site/staged/new
[ "$LIVE" != full ] || files site/live/old
mv -T site/staged site/live; echo "rc=$?"
tree site
