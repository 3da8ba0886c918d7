#!/bin/sh
# /// crossver
# # This header is TOML. Every key is optional; a second # starts a comment.
# title = "What does ls say of a file that is missing?"
# subject = "coreutils"
# # tags = ["ls"]
# # link = "https://example.org/the-bug-report"
# # targets = ["gnu", "uutils"]  # Otherwise every version of every implementation.
# # include = ["data.txt"]       # Files beside this one, copied into the work directory.
# # setup = "chmod 0 data.txt"   # Runs first, as the sandbox's root.
# # user = "root"                # Otherwise tester, who has no privileges.
#
# # Each combination of values is a row, and is in the script's environment.
# [params]
# OPTION = ["-l", "-d"]
#
# # Text that differs from run to run can be masked.
# # [[mask]]
# # name = "temporary"
# # pattern = 'tmp\.\w+'
#
# # Expectations make it a test. Write them, or let "crossver run --accept" add what it measures.
# # [[expect]]
# # on = "gnu@9.7"
# # exit_code = 2
# # stderr_has = "No such file"
# ///

# This runs in /case, with no network. Its output and its exit code are compared between versions.
# printf, echo and test are the shell's own: write "env printf" for the one under test.
ls "$OPTION" missing
