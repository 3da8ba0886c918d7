#!/bin/sh
# /// crossver
# title = "With what exit code does each common tool refuse an option that it does not know?"
# label = "${TOOL} --garbage"
# subject = "coreutils"
# tags = ["every-tool", "exit-code", "error-text"]
# include = ["scaffold"]
#
# [params]
# TOOL = [
#     "base64", "basename", "cat", "chmod", "chown", "cp", "cut", "date", "dd", "df", "dirname", "du", "echo", "env",
#     "head", "install", "ln", "md5sum", "mkdir", "mktemp", "mv", "printf", "readlink", "realpath", "rm", "rmdir",
#     "seq", "sha256sum", "sleep", "sort", "stat", "tail", "tee", "timeout", "touch", "tr", "uniq", "wc",
# ]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { TOOL = ["base64", "basename"] }
# exit_code = 1
#
# [[expect]]
# on = "busybox@1.30"
# params = { TOOL = "base64" }
# exit_code = 127
#
# [[expect]]
# on = "busybox@1.30"
# params = { TOOL = "basename" }
# exit_code = 0
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params.TOOL = [
#   "cat", "chmod", "chown", "cp", "cut", "date", "dd", "df", "du", "head", "ln", "md5sum", "mkdir", "mktemp", "mv",
#   "readlink", "realpath", "rm", "rmdir", "seq", "sha256sum", "sleep", "stat", "tail", "tee", "touch", "tr", "uniq",
#   "wc",
# ]
# exit_code = 1
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { TOOL = "dirname" }
# exit_code = 1
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { TOOL = "dirname" }
# exit_code = 0
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { TOOL = ["echo", "printf"] }
# exit_code = 0
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { TOOL = ["env", "timeout"] }
# exit_code = 125
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { TOOL = ["env", "timeout"] }
# exit_code = 1
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# params = { TOOL = "install" }
# exit_code = 1
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { TOOL = "install" }
# exit_code = 127
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { TOOL = "sort" }
# exit_code = 2
# ///
. ./scaffold
need "$TOOL"
# exec runs the target's tool even where the shell has a builtin of that name.
exec "$TOOL" --garbage
