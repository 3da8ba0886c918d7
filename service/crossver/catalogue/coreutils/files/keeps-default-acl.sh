#!/bin/sh
# /// crossver
# title = "Do cp -a and mv keep a folder's default ACL?"
# label = "${COMMAND}, to another mount"
# subject = "coreutils"
# tags = ["cp", "mv", "acl", "deployment"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["cp -a", "mv"]
#
# [[expect]]
# on = ["gnu@8.32", "gnu@9.1", "gnu@9.7", "gnu@9.10", "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12"]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rwx g::r-x o::r-x d:u::rwx d:u:4242:rwx d:g::r-x d:m::rwx d:o::r-x\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rwx g::r-x o::r-x\n"
#
# [[expect]]
# on = ["gnu@8.32", "gnu@9.1", "gnu@9.7", "gnu@9.10", "uutils@0.0.30", "uutils@0.12"]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rwx g::r-x o::r-x d:u::rwx d:u:4242:rwx d:g::r-x d:m::rwx d:o::r-x\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rwx g::r-x o::r-x\n"
#
# [[expect]]  # conda-forge builds without ACLs. Debian's 9.11 will have them.
# on = ["gnu@8.31", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.11+conda-gnu-9.11"]
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rwx g::r-x o::r-x\n"
# stderr = ""
# ///
. ./scaffold
another_mount
folders app
setfacl -d -m u:4242:rwx app
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND app "$elsewhere/app" || exit
acl "$elsewhere/app"
