#!/bin/sh
# /// crossver
# title = "Do cp -a and mv keep the owner and mode of a folder inside the one that they are given?"
# label = "${COMMAND}, to another mount"
# link = "https://github.com/uutils/coreutils/issues/6875"
# subject = "coreutils"
# tags = ["cp", "mv", "owner", "mode", "deployment"]
# include = ["scaffold"]
# user = "root"
#
# [params]
# COMMAND = ["cp -a", "mv"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n4242:4242 2750\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n0:0 755\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n4242:4242 2750\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n0:0 755\n"
#
# [[expect]]
# on = "uutils@0.12"
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n4242:4242 755\n"
# ///
. ./scaffold
another_mount
folders app app/data
files app/data/state
set_owner 4242 app/data
set_mode 2750 app/data
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND app "$elsewhere/app" || exit
describe "%U:%G %m" "$elsewhere/app/data"
