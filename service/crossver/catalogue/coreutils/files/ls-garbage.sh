#!/bin/sh
# /// crossver
# title = "What does ls say to an option that it does not know?"
# subject = "coreutils"
# tags = ["ls", "error-text"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 2
# stdout = ""
# stderr = "ls: unrecognized option '--garbage'\nTry 'ls --help' for more information.\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 2
# stdout = ""
# stderr_has = "error: Found argument '--garbage' which wasn't expected"
#
# [[expect]]
# on = "uutils@0.0.30"
# exit_code = 2
# stdout = ""
# stderr_has = "ls: error: unexpected argument '--garbage' found"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 2
# stdout = ""
# stderr_matches = "^error: unexpected argument '--garbage' found"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stdout = ""
# stderr_has = ["ls: unrecognized option '--garbage'", "Usage: ls"]
# ///
ls --garbage
