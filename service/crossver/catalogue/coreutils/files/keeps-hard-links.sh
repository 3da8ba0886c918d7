#!/bin/sh
# /// crossver
# title = "Do cp -a and mv keep two names of one file linked?"
# label = "${COMMAND}, to another mount"
# subject = "coreutils"
# tags = ["cp", "mv", "deployment"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["cp -a", "mv"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nnames: 2\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nnames: 2\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "uutils@0.12"]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nnames: 1\n"
# ///
. ./scaffold
another_mount
folders app
files app/one
perl -e 'link "app/one", "app/two" or die $!'
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND app "$elsewhere/app" || exit
describe "names: %n" "$elsewhere/app/one"
