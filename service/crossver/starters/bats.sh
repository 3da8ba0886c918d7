#!/bin/sh
# /// crossver
# # This header is TOML. A second # starts a comment.
# title = "Do this project's tests pass on every version?"
# subject = "SUBJECT"
# checkout = true        # The checkout around this file, without what .gitignore names.
# conda = ["bats-core"]  # The same bats for every version. Debian's would differ from suite to suite.
# checks = "tap"         # Each test becomes a row, and the suite's output is not compared.
# timeout = 600
# # packages = ["git"]   # What else the tests call.
# # build = "make"       # Runs once for each version, and is cached.
# ///

# This runs at the top of the checkout.
bats --tap --recursive .
