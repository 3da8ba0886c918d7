#!/bin/sh
# /// crossver
# title = "Does a file put into a folder with a default ACL take that ACL?"
# label = "${COMMAND}"
# subject = "coreutils"
# tags = ["cp", "mv", "install", "acl", "deployment"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["cp -a", "mv", "install -m 640"]
#
# [[expect]]
# on = ["gnu@8.32", "gnu@9.1"]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs\nu::rw- g::r-- o::r--\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11", "uutils@0.0.17", "uutils@0.0.30",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "cp -a" }
# exit_code = 0
# stdout = "on tmpfs\nu::rw- u:4242:rw- g::r-x m::r-- o::r--\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "mv" }
# exit_code = 0
# stdout = "on tmpfs\nu::rw- g::r-- o::r--\n"
#
# [[expect]]
# on = ["gnu@8.32", "gnu@9.1", "gnu@9.7", "gnu@9.10"]
# params = { COMMAND = "install -m 640" }
# exit_code = 0
# stdout = "on tmpfs\nu::rw- g::r-- o::---\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "install -m 640" }
# exit_code = 0
# stdout = "on tmpfs\nu::rw- u:4242:rw- g::r-x m::r-- o::---\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# params = { COMMAND = "install -m 640" }
# exit_code = 127
# stdout = "no install\n"
#
# [[expect]]  # conda-forge builds without ACLs. Debian's 9.11 will have them.
# on = ["gnu@8.31", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.11+conda-gnu-9.11"]
# params = { COMMAND = "install -m 640" }
# exit_code = 0
# stdout = "on tmpfs\nu::rw- u:4242:rw- g::r-x m::r-- o::---\n"
# stderr = ""
# ///
. ./scaffold
need "${COMMAND%% *}"
filesystem /case
folders shared
setfacl -d -m u:4242:rw shared
files report
# shellcheck disable=SC2086  # the parameter is several words
$COMMAND report shared/report && acl shared/report
