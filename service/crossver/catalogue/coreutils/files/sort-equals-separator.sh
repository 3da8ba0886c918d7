#!/bin/sh
# /// crossver
# title = "Does sort -t= split at the equals sign?"
# link = "https://github.com/uutils/coreutils/issues/14120"
# subject = "coreutils"
# tags = ["sort", "options"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "attached rc=0 pear=1 plum=2 apple=3\nseparate rc=0 pear=1 plum=2 apple=3\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 0
# stdout = "attached rc=2 \nseparate rc=0 pear=1 plum=2 apple=3\n"
# ///
. ./scaffold
printf '%s\n' apple=3 pear=1 plum=2 > stock
sort -t= -k2 stock > sorted; echo "attached rc=$? $(one_line < sorted)"
sort -t = -k2 stock > sorted; echo "separate rc=$? $(one_line < sorted)"
