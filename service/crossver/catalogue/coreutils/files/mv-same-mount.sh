#!/bin/sh
# /// crossver
# title = "Does mv within one mount keep a file's owner, mode and ACL?"
# subject = "coreutils"
# tags = ["mv", "rename", "owner", "mode", "acl", "deployment"]
# include = ["scaffold"]
# user = "root"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs\n4242:4242 2750\nu::rwx u:4343:r-- g::r-x m::r-x o::---\n"
# ///
. ./scaffold
filesystem /case
files staged live
set_owner 4242 staged
set_mode 2750 staged
setfacl -m u:4343:r staged
mv staged live || exit
describe "%U:%G %m" live
acl live
