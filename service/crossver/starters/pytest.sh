#!/bin/sh
# /// crossver
# # This header is TOML. A second # starts a comment.
# title = "Do this project's tests pass on every version?"
# subject = "SUBJECT"
# checkout = true        # The checkout around this file, without what .gitignore names.
# pypi = ["pytest"]      # Add what the project and its tests import, since a cell has no network.
# checks = "report.xml"  # Each test becomes a row, and the suite's output is not compared.
# timeout = 600
#
# # Runs once for each version, and is cached. This one needs "setuptools", or your build backend, in pypi.
# # build = "pip install --quiet --no-deps --no-build-isolation --prefix /case/.local ."
#
# # For a project that calls sacct:
# # [slurm]
# # accounting = true
# ///

# This runs at the top of the checkout. Every version gets the same Python.
python -m pytest --junitxml=report.xml
