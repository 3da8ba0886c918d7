#!/bin/sh
# /// crossver
# title = "With what exit code does each common tool meet a full disk on standard output?"
# label = "${COMMAND} > /dev/full"
# subject = "coreutils"
# tags = ["every-tool", "exit-code"]
# include = ["scaffold"]
#
# [params]
# COMMAND = ["head input", "ls input", "printf line", "sha256sum input", "sort input"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# params = { COMMAND = ["head input", "printf line", "sha256sum input"] }
# exit_code = 1
#
# [[expect]]
# on = ["uutils@0.0.30", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "head input" }
# exit_code = 1
#
# [[expect]]
# on = "uutils@0.12"
# params = { COMMAND = ["head input", "printf line", "sha256sum input", "sort input"] }
# exit_code = 1
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { COMMAND = ["head input", "ls input", "printf line", "sort input"] }
# exit_code = 0
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35"]
# exit_code = 0
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# params = { COMMAND = ["ls input", "sort input"] }
# exit_code = 2
#
# [[expect]]
# on = "uutils@0.12"
# params = { COMMAND = "ls input" }
# exit_code = 2
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { COMMAND = ["ls input", "printf line", "sort input"] }
# exit_code = 0
#
# [[expect]]
# on = ["busybox@1.37", "busybox@1.38"]
# params = { COMMAND = ["ls input", "printf line", "sha256sum input"] }
# exit_code = 0
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { COMMAND = "sha256sum input" }
# exit_code = 101
#
# [[expect]]
# on = "uutils@0.0.30"
# params = { COMMAND = "sha256sum input" }
# exit_code = 134
#
# [[expect]]
# on = ["busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "sort input" }
# exit_code = 2
# ///
. ./scaffold
echo line > input
need "${COMMAND%% *}"
# shellcheck disable=SC2086  # the parameter is several words
exec $COMMAND > /dev/full
