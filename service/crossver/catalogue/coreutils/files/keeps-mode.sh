#!/bin/sh
# /// crossver
# title = "Do cp, mv and install keep a file's mode, with its setgid bit?"
# label = "${COMMAND}, to another mount"
# subject = "coreutils"
# tags = ["cp", "mv", "install", "mode", "deployment"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["cp", "cp -a", "mv", "install"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { COMMAND = "cp" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n750\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "cp" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n2750\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = ["cp -a", "mv"] }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n2770\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "install" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\n755\n"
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
set_mode 2770 app
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND app "$elsewhere/app" || exit
describe %m "$elsewhere/app"
