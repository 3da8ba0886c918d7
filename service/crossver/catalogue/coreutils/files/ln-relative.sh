#!/bin/sh
# /// crossver
# title = "Where does ln -sr make a relative link?"
# link = "https://github.com/loh-tar/tbsm/issues/9"
# subject = "coreutils"
# tags = ["ln", "symlink", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "bin/tool->../lib/tool\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# ///
. ./scaffold
folders bin lib
files lib/tool
ln -sr lib/tool bin/tool && tree bin
