#!/bin/sh
# /// crossver
# title = "Do cp, mv and install keep a file's ACL?"
# label = "${COMMAND}, to another mount"
# subject = "coreutils"
# tags = ["cp", "mv", "install", "acl", "deployment"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["cp -p", "cp -a", "mv", "install"]
#
# [[expect]]
# on = ["gnu@8.32", "gnu@9.1", "gnu@9.7", "gnu@9.10", "uutils@0.0.30", "uutils@0.12"]
# params = { COMMAND = ["cp -p", "mv"] }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rw- u:4242:rw- g::--- m::rw- o::---\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = ["cp -p", "mv"] }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rw- g::rw- o::---\n"
#
# [[expect]]
# on = ["gnu@8.32", "gnu@9.1", "gnu@9.7", "gnu@9.10", "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12"]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rw- u:4242:rw- g::--- m::rw- o::---\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rw- g::rw- o::---\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "install" }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rwx g::r-x o::r-x\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { COMMAND = "install" }
# exit_code = 127
# stdout = "no install\n"
#
# [[expect]]  # conda-forge builds without ACLs. Debian's 9.11 will have them.
# on = ["gnu@8.31", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.11+conda-gnu-9.11"]
# params = { COMMAND = ["cp -p", "cp -a", "mv"] }
# exit_code = 0
# stdout = "on tmpfs and tmpfs\nu::rw- g::rw- o::---\n"
# stderr = ""
# ///
. ./scaffold
need "${COMMAND%% *}"
another_mount
files app
set_mode 600 app
setfacl -m u:4242:rw app
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND app "$elsewhere/app" || exit
acl "$elsewhere/app"
