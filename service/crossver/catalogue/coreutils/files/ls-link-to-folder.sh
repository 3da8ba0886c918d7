#!/bin/sh
# /// crossver
# title = "When does ls list a symbolic link to a folder, and when the folder?"
# subject = "coreutils"
# tags = ["ls", "symlink"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "app\ncurrent@\napp\ncurrent//\n"
# ///
. ./scaffold
folders release
files release/app
symlink release current
ls current
ls -F current
ls -F current/
ls -dF current/
