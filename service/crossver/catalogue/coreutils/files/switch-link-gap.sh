#!/bin/sh
# /// crossver
# title = "Is a link missing for a moment while ln -sfn or mv -T repoints it?"
# label = "${COMMAND} current"
# subject = "coreutils"
# tags = ["ln", "mv", "rename", "symlink", "deployment"]
# include = ["scaffold", "watch-name.c"]
# setup = "gcc -o watch-name watch-name.c"
#
# [params]
# COMMAND = ["ln -sfn v2", "mv -T next"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# params = { COMMAND = "ln -sfn v2" }
# exit_code = 0
# stdout = "on tmpfs\nreplaced in one step\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# params = { COMMAND = "ln -sfn v2" }
# exit_code = 0
# stdout = "on tmpfs\nmissing for a moment\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { COMMAND = "mv -T next" }
# exit_code = 0
# stdout = "on tmpfs\nreplaced in one step\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "busybox@1.30"]
# params = { COMMAND = "mv -T next" }
# exit_code = 1
# stdout = "on tmpfs\nuntouched\n"
# ///
. ./scaffold
filesystem /case
folders v1 v2
symlink v1 current
symlink v2 next
# shellcheck disable=SC2086  # the parameter is several words
./watch-name current $COMMAND current
