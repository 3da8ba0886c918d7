#!/bin/sh
# /// crossver
# title = "In what order does ls put capitals, digits, dots and accents?"
# subject = "coreutils"
# tags = ["ls", "sorting"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = ".d 10 9 B _c a z é\n"
# ///
. ./scaffold
folders names
files names/a names/B names/_c names/.d names/10 names/9 names/é names/z
ls -A names > listing && one_line < listing
