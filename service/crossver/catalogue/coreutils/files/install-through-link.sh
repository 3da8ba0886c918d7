#!/bin/sh
# /// crossver
# title = "Does install -D leave a link to a folder in the destination's path alone?"
# link = "https://github.com/uutils/coreutils/issues/12166"
# subject = "coreutils"
# tags = ["install", "symlink", "data-loss", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "rc=0\nroot/sbin->usr/sbin root/usr/sbin/tool\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need install
folders root root/usr root/usr/sbin
symlink usr/sbin root/sbin
files tool
install -D tool root/sbin/tool; echo "rc=$?"
tree root
