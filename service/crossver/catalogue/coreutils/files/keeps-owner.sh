#!/bin/sh
# /// crossver
# title = "Do cp, mv and install keep a file's owner when root runs them?"
# label = "${COMMAND}, to another mount"
# link = "https://github.com/uutils/coreutils/pull/9672"
# subject = "coreutils"
# tags = ["cp", "mv", "install", "owner", "deployment"]
# include = ["scaffold"]
# user = "root"
#
# [params]
# COMMAND = ["cp -a", "mv", "install"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n4242:4242\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n4242:4242\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n0:0\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "install" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n0:0\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { COMMAND = "install" }
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need "${COMMAND%% *}"
another_mount
files app
set_owner 4242 app
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND app "$elsewhere/app" || exit
describe %U:%G "$elsewhere/app"
