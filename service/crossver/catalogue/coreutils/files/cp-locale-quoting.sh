#!/bin/sh
# /// crossver
# title = "Does the locale change how cp writes a name with an accent?"
# label = "LC_ALL=${LOCALE}"
# subject = "coreutils"
# tags = ["cp", "quoting", "error-text", "locale"]
# include = ["scaffold"]
#
# [params]
# LOCALE = ["C", "en_US.UTF-8"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# params = { LOCALE = "C" }
# exit_code = 1
# stdout = "'caf'$'\\303\\251' -> 'copy'\n"
# stderr = "cp: cannot stat 'th'$'\\303\\251': No such file or directory\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 1
# stdout = "'café' -> 'copy'\n"
# stderr = "cp: 'thé' -> 'copy': No such file or directory (os error 2)\n"
#
# [[expect]]
# on = ["uutils@0.0.30", "uutils@0.12"]
# exit_code = 1
# stdout = "'café' -> 'copy'\n"
# stderr = "cp: cannot stat 'thé': No such file or directory\n"
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# params = { LOCALE = "en_US.UTF-8" }
# exit_code = 1
# stdout = "'café' -> 'copy'\n"
# stderr = "cp: cannot stat 'thé': No such file or directory\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stdout = "'café' -> 'copy'\n"
# stderr = "cp: can't stat 'thé': No such file or directory\n"
# ///
. ./scaffold
files café
LC_ALL=$LOCALE cp -v café copy
LC_ALL=$LOCALE cp thé copy
