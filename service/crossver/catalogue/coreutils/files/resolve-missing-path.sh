#!/bin/sh
# /// crossver
# title = "Do readlink -m and realpath -m resolve a path whose end does not exist?"
# label = "${COMMAND}"
# link = "https://github.com/BernieO/calcardbackup/issues/4"
# subject = "coreutils"
# tags = ["readlink", "realpath", "symlink", "deployment"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["readlink -m current/new/deeper", "realpath -m current/new/deeper"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "/case/v1/new/deeper\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# ///
. ./scaffold
folders v1
symlink v1 current
# shellcheck disable=SC2086  # the parameter is several words
exec $COMMAND
