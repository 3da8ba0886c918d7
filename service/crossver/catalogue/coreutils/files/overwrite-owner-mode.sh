#!/bin/sh
# /// crossver
# title = "Whose owner and mode does a file have after root overwrites it?"
# label = "${COMMAND} staged live"
# subject = "coreutils"
# tags = ["cp", "install", "owner", "mode", "deployment"]
# include = ["scaffold"]
# user = "root"
#
# [params]
# COMMAND = ["cp", "cp -a", "install"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "cp" }
# exit_code = 0
# stdout = "on tmpfs\n4242:4242 600\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs\n0:0 644\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12",
# ]
# params = { COMMAND = "install" }
# exit_code = 0
# stdout = "on tmpfs\n0:0 755\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "install" }
# exit_code = 0
# stdout = "on tmpfs\n4242:4242 755\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { COMMAND = "install" }
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need "${COMMAND%% *}"
filesystem /case
files staged live
set_mode 644 staged
set_owner 4242 live
set_mode 600 live
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND staged live && describe "%U:%G %m" live
