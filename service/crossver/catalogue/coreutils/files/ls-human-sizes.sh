#!/bin/sh
# /// crossver
# title = "How does ls -h round a size?"
# subject = "coreutils"
# tags = ["ls", "output-format"]
# include = ["scaffold"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 0
# stdout = "1023=1023 1025=1.1K 10239=10K 10241=11K 1048575=1.0M\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "uutils@0.12"]
# exit_code = 0
# stdout = "1023=1023 1025=1.1K 10239=10K 10241=11K 1048575=1024K\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "1023=1023 1025=1.0K 10239=10.0K 10241=10.0K 1048575=1024.0K\n"
# ///
. ./scaffold
for size in 1023 1025 10239 10241 1048575; do
    files sized
    set_size "$size" sized
    ls -lnh sized > listing && read -r _ _ _ _ shown _ < listing && echo "$size=$shown"
done | one_line
