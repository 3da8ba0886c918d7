#!/bin/sh
# /// crossver
# title = "Does printf %q quote a word for the shell?"
# subject = "coreutils"
# tags = ["printf", "quoting"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12",
# ]
# exit_code = 0
# stdout = "\"it's here\"\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# ///
env printf '%q\n' "it's here"
