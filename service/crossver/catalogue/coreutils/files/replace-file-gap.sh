#!/bin/sh
# /// crossver
# title = "Can a reader find a file missing or half written while it is replaced?"
# label = "${TOOL} staged live"
# subject = "coreutils"
# tags = ["cp", "mv", "install", "rename", "deployment"]
# include = ["scaffold", "watch-name.c"]
# setup = "gcc -o watch-name watch-name.c"
#
# [params]
# TOOL = ["cp", "mv", "install"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { TOOL = "cp" }
# exit_code = 0
# stdout = "on tmpfs\nrewritten in place\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { TOOL = "mv" }
# exit_code = 0
# stdout = "on tmpfs\nreplaced in one step\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12",
# ]
# params = { TOOL = "install" }
# exit_code = 0
# stdout = "on tmpfs\nmissing for a moment\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "busybox@1.37", "busybox@1.38"]
# params = { TOOL = "install" }
# exit_code = 0
# stdout = "on tmpfs\nrewritten in place\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { TOOL = "install" }
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need "$TOOL"
filesystem /case
echo new > staged; echo old > live
./watch-name live "$TOOL" staged live
