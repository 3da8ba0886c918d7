#!/bin/sh
# /// crossver
# title = "Where does cp --update=none skip a file and succeed?"
# subject = "coreutils"
# tags = ["cp", "exit-code", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "uutils@0.0.17", "busybox@1.30", "busybox@1.35", "busybox@1.37",
#     "busybox@1.38",
# ]
# exit_code = 0
# stdout = "rc=1\nold\n"
#
# [[expect]]
# on = ["gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11", "uutils@0.0.30", "uutils@0.12"]
# exit_code = 0
# stdout = "rc=0\nold\n"
# ///
. ./scaffold
echo new > from; echo old > to
cp --update=none from to; echo "rc=$?"
contents to
