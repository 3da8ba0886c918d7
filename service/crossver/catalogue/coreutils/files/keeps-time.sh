#!/bin/sh
# /// crossver
# title = "Do cp -a, mv and install -p keep the time at which a file was written?"
# label = "${COMMAND}, to another mount"
# subject = "coreutils"
# tags = ["cp", "mv", "install", "time", "deployment"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["cp -a", "mv", "install -p"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nkept\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nkept\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "uutils@0.12"]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nlost\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "install -p" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nkept\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { COMMAND = "install -p" }
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need "${COMMAND%% *}"
another_mount
files app
set_time 981173106 app
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND app "$elsewhere/app" || exit
if [ "$(describe %Ts "$elsewhere/app")" = 981173106 ]; then echo kept; else echo lost; fi
