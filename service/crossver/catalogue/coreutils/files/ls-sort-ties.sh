#!/bin/sh
# /// crossver
# title = "How does ls order files of the same time or size?"
# label = "ls ${OPTION}"
# subject = "coreutils"
# tags = ["ls", "sorting"]
# include = ["scaffold"]
#
# [params]
# OPTION = ["-t", "-S"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "same/a same/b same/c same/d\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 0
# stdout = "same/b same/d same/a same/c\n"
# ///
. ./scaffold
folders same
files same/b same/d same/a same/c
set_time 981173106 same/*
ls "$OPTION" same/b same/d same/a same/c > listing && one_line < listing
