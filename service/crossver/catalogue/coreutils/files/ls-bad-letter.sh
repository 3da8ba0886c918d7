#!/bin/sh
# /// crossver
# title = "What does ls say to a short option that it does not know?"
# subject = "coreutils"
# tags = ["ls", "error-text"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 2
# stderr = "ls: invalid option -- 'y'\nTry 'ls --help' for more information.\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 2
# stderr_has = "error: Found argument '-y' which wasn't expected, or isn't valid in this context"
#
# [[expect]]
# on = "uutils@0.0.30"
# exit_code = 2
# stderr_has = "ls: error: unexpected argument '-y' found"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 2
# stderr_has = "error: unexpected argument '-y' found"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stderr_has = "ls: invalid option -- 'y'"
# ///
ls -y
