#!/bin/sh
# /// crossver
# title = "Does ln -sfn repoint a link to a folder, and what if that is a real folder?"
# label = "ln ${OPTION} onto a ${CURRENT}"
# subject = "coreutils"
# tags = ["ln", "symlink", "deployment"]
# include = ["scaffold"]
#
# [params]
# OPTION = ["-sf", "-sfn"]
# CURRENT = ["link", "folder"]
#
# [[exclude]]
# OPTION = "-sf"
# CURRENT = "folder"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { OPTION = "-sf", CURRENT = "link" }
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nsite/current->v1 site/v1/v2->v2\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { OPTION = "-sfn", CURRENT = "link" }
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nsite/current->v2\n"
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# params = { OPTION = "-sfn", CURRENT = "folder" }
# exit_code = 0
# stdout = "on tmpfs\nrc=0\nsite/current/v2->v2\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# params = { OPTION = "-sfn", CURRENT = "folder" }
# exit_code = 0
# stdout = "on tmpfs\nrc=1\n\n"
# ///
. ./scaffold
filesystem /case
folders site site/v1 site/v2
if [ "$CURRENT" = link ]; then symlink v1 site/current; else folders site/current; fi
ln "$OPTION" v2 site/current; echo "rc=$?"
tree site
