#!/bin/sh
# /// crossver
# title = "What modes does install -d give a folder and its new parents, under a strict umask?"
# subject = "coreutils"
# tags = ["install", "mode", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 0
# stdout = "on tmpfs\nsrv 755\nsrv/app 750\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "on tmpfs\nsrv 700\nsrv/app 750\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# exit_code = 127
# stdout = "no install\n"
# ///
. ./scaffold
need install
filesystem /case
umask 077
install -d -m 750 srv/app && describe "%p %m" srv srv/app
