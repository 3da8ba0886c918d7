#!/bin/sh
# /// crossver
# title = "How does ls quote a missing name that holds a space and an apostrophe?"
# subject = "coreutils"
# tags = ["ls", "error-text", "quoting"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# exit_code = 2
# stderr = "ls: cannot access \"it's gone\": No such file or directory\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 2
# stderr = "ls: cannot access 'it's gone': No such file or directory\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stderr = "ls: it's gone: No such file or directory\n"
# ///
ls "it's gone"
