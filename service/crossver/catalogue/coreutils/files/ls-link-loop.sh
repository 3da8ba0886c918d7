#!/bin/sh
# /// crossver
# title = "What does ls -L say about a symbolic link to itself?"
# subject = "coreutils"
# tags = ["ls", "symlink", "error-text"]
# include = ["scaffold"]
#
# [[expect]]
# on = ["gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11"]
# exit_code = 2
# stderr = "ls: cannot access 'loop': Too many levels of symbolic links\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 2
# stderr = "ls: unknown io error: '\"loop\"', 'Os { code: 40, kind: FilesystemLoop, message: \"Too many levels of symbolic links\" }'\n"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 2
# stderr = "ls: unknown io error: 'loop', 'Os { code: 40, kind: FilesystemLoop, message: \"Too many levels of symbolic links\" }'\n"
#
# [[expect]]
# on = ["busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 1
# stderr = "ls: loop: Too many levels of symbolic links\n"
# ///
. ./scaffold
symlink loop loop
ls -L loop
