#!/bin/sh
# /// crossver
# title = "Does sha256sum -c take a line with one space before the name?"
# link = "https://github.com/alpinelinux/docker-alpine/issues/246"
# subject = "coreutils"
# tags = ["sha256sum", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "empty: OK\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = ""
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# exit_code = 1
# ///
. ./scaffold
files empty
echo "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855 empty" > sums
sha256sum -c sums
