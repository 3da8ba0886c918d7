#!/bin/sh
# /// crossver
# title = "Which spellings of cp -a copy a folder's contents into one that exists?"
# label = "cp -a ${WORDS} live"
# subject = "coreutils"
# tags = ["cp", "deployment"]
# include = ["scaffold"]
#
# [params]
# WORDS = ["staged/.", "-T staged"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "live/.env live/app\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { WORDS = "staged/." }
# exit_code = 1
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { WORDS = "-T staged" }
# exit_code = 0
# stdout = "live/staged/.env live/staged/app\n"
# ///
. ./scaffold
folders staged live
files staged/.env staged/app
# shellcheck disable=SC2086  # the parameter is several words
cp -a $WORDS live && tree live
