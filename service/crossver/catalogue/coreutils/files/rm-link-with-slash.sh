#!/bin/sh
# /// crossver
# title = "What does rm -rf remove when a link to a folder is named with a trailing slash?"
# subject = "coreutils"
# tags = ["rm", "symlink", "data-loss", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 0
# stdout = "rc=0\nsite/current->v1\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "uutils@0.12"]
# exit_code = 0
# stdout = "rc=1\nsite/current->v1\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "rc=0\nsite/v1/app\n"
# ///
. ./scaffold
folders site site/v1
files site/v1/app
symlink v1 site/current
rm -rf site/current/; echo "rc=$?"
tree site
