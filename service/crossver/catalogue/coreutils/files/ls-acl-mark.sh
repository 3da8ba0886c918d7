#!/bin/sh
# /// crossver
# title = "Does ls -l mark a file that has an ACL?"
# subject = "coreutils"
# tags = ["ls", "acl"]
# include = ["scaffold"]
#
# [[expect]]
# on = ["gnu@8.32", "gnu@9.1", "gnu@9.7", "gnu@9.10", "gnu@9.11", "uutils@0.0.30", "uutils@0.12"]
# exit_code = 0
# stdout = "on tmpfs\n-rw-r--r--+\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "on tmpfs\n-rw-r--r--\n"
#
# [[expect]]
# on = ["gnu@8.31", "gnu@9.3", "gnu@9.4", "gnu@9.5"]
# exit_code = 0
# stdout = "on tmpfs\n-rw-r--r--\n"
# stderr = ""
# ///
. ./scaffold
filesystem /case
files shared
setfacl -m u:4242:r shared
ls -l shared > listing && sed 's/[ .].*//' listing
