#!/bin/sh
# /// crossver
# title = "Does mv replace a link to a folder, or move into the folder?"
# label = "mv ${OPTION}"
# link = "https://github.com/meolu/walle-web/issues/475"
# subject = "coreutils"
# tags = ["mv", "rename", "symlink", "deployment"]
# include = ["scaffold"]
#
# [params]
# OPTION = ["-f", "-fT"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { OPTION = "-f" }
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nsite/current->v1 site/v1/next->v2\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { OPTION = "-fT" }
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nsite/current->v2\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "busybox@1.30"]
# params = { OPTION = "-fT" }
# exit_code = 0
# stdout = "on tmpfs\nrc=1\nsite/current->v1 site/next->v2\n"
# ///
. ./scaffold
filesystem /case
folders site site/v1 site/v2
symlink v1 site/current
symlink v2 site/next
mv "$OPTION" site/next site/current; echo "rc=$?"
tree site
