#!/bin/sh
# /// crossver
# title = "With what exit code does each common tool meet a file that does not exist?"
# label = "${COMMAND}"
# subject = "coreutils"
# tags = ["every-tool", "exit-code", "error-text"]
# include = ["scaffold"]
#
# [params]
# COMMAND = [
#     "base64 missing", "cat missing", "chmod 644 missing", "chown 1000 missing", "cp missing new", "cut -f1 missing",
#     "date -r missing +ok", "dd if=missing", "df missing", "du missing", "env ./missing", "head missing",
#     "install missing new", "ln missing new", "md5sum missing", "mv missing new", "readlink missing",
#     "realpath missing", "rm missing", "rmdir missing", "sha256sum missing", "sort missing", "stat missing",
#     "tail missing", "timeout 9 ./missing", "uniq missing", "wc missing",
# ]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "base64 missing" }
# exit_code = 1
#
# [[expect]]
# on = "busybox@1.30"
# params = { COMMAND = "base64 missing" }
# exit_code = 127
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params.COMMAND = [
#     "cat missing", "chmod 644 missing", "chown 1000 missing", "cp missing new", "cut -f1 missing", "dd if=missing",
#     "df missing", "head missing", "ln missing new", "md5sum missing", "mv missing new", "readlink missing",
#     "rm missing", "rmdir missing", "sha256sum missing", "stat missing", "tail missing", "uniq missing",
#     "wc missing",
# ]
# exit_code = 1
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "date -r missing +ok" }
# exit_code = 1
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# params = { COMMAND = "date -r missing +ok" }
# exit_code = 0
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "du missing" }
# exit_code = 1
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { COMMAND = "du missing" }
# exit_code = 0
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = ["env ./missing", "timeout 9 ./missing"] }
# exit_code = 127
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "install missing new" }
# exit_code = 1
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { COMMAND = "install missing new" }
# exit_code = 127
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# params = { COMMAND = "realpath missing" }
# exit_code = 0
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "realpath missing" }
# exit_code = 1
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "sort missing" }
# exit_code = 2
# ///
. ./scaffold
need "${COMMAND%% *}"
# shellcheck disable=SC2086  # the parameter is several words
exec $COMMAND
