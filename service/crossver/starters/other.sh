#!/bin/sh
# /// crossver
# # This header is TOML. Every key but the subject is optional; a second # starts a comment.
# title = "What does SUBJECT do?"
# subject = "SUBJECT"
# # tags = ["upgrade"]
# # link = "https://example.org/the-bug-report"
# # targets = ["SUBJECT@2.."]  # Otherwise every version.
# # include = ["data.txt"]  # Files beside this one, copied into the work directory.
# # setup = "chmod 0 data.txt"  # Runs first, as the sandbox's root.
# # user = "root"  # Otherwise tester, who has no privileges.
#
# # Each combination of values is a row, and is in the script's environment.
# [params]
# OPTION = ["--version", "--garbage"]
#
# # Text that differs from run to run can be masked.
# # [[mask]]
# # name = "temporary"
# # pattern = 'tmp\.\w+'
#
# # Expectations make it a test. Write them, or let "crossver run --accept" add what it measures.
# # [[expect]]
# # params = { OPTION = "--version" }
# # exit_code = 0
# ///

# This runs in /case, with no network. Its output and its exit code are compared between versions.
# If the subject's command has another name, write that here.
SUBJECT "$OPTION"
