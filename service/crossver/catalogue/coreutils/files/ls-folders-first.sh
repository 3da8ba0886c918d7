#!/bin/sh
# /// crossver
# title = "Does ls --group-directories-first count a link to a folder as a folder?"
# subject = "coreutils"
# tags = ["ls", "sorting", "symlink"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "m-link z-folder a-file\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "z-folder a-file m-link\n"
# ///
. ./scaffold
folders mixed mixed/z-folder
files mixed/a-file
symlink z-folder mixed/m-link
ls --group-directories-first mixed > listing && one_line < listing
