#!/bin/sh
# /// crossver
# title = "Does tail -c take its count as a separate word?"
# link = "https://github.com/elasticdog/transcrypt/issues/94"
# subject = "coreutils"
# tags = ["tail", "options"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "ghij file rc=0\nghij stdin rc=0\n"
# ///
printf abcdefghij > letters
tail -c 4 letters; echo " file rc=$?"
tail -c 4 < letters; echo " stdin rc=$?"
