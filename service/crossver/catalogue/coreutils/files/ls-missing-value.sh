#!/bin/sh
# /// crossver
# title = "What does ls say when an option's value is missing?"
# subject = "coreutils"
# tags = ["ls", "error-text"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 2
# stderr = "ls: option requires an argument -- 'w'\nTry 'ls --help' for more information.\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 2
# stderr = "error: The argument '--width <COLS>' requires a value but none was supplied\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# exit_code = 1
# stderr_has = "ls: error: a value is required for '--width <COLS>' but none was supplied"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 1
# stderr_has = "error: a value is required for '--width <COLS>' but none was supplied"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stderr_has = "ls: option requires an argument -- 'w'"
# ///
ls -w
