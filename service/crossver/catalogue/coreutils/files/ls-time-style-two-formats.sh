#!/bin/sh
# /// crossver
# title = "Given two time formats, which does ls use for old files and which for recent ones?"
# link = "https://github.com/uutils/coreutils/issues/12676"
# subject = "coreutils"
# tags = ["ls", "time"]
# include = ["scaffold"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 0
# stdout = "first old second recent\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 0
# stdout = "first second old first second recent\n"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 0
# stdout = "second old first recent\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# ///
. ./scaffold
files old recent
set_size 12345 old recent
set_time 981173106 old
ls -l --time-style='+first
second' old recent > listing && sed 's/.* 12345 //' listing | one_line
