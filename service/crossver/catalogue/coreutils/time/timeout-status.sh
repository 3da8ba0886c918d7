#!/bin/sh
# /// crossver
# title = "With what exit code does timeout report that time ran out?"
# link = "https://github.com/uutils/coreutils/pull/11392"
# subject = "coreutils"
# tags = ["timeout", "exit-code"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12",
# ]
# exit_code = 0
# stdout = "plain rc=124\nwith -k rc=124\n"
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30"]
# exit_code = 0
# stdout = "plain rc=124\nwith -k rc=125\n"
#
# [[expect]]
# on = "busybox@1.30"
# exit_code = 0
# stdout = "plain rc=143\nwith -k rc=1\n"
#
# [[expect]]
# on = ["busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "plain rc=143\nwith -k rc=143\n"
# ///
timeout 1 perl -e 'sleep 20'; echo "plain rc=$?"
# The grace is long, so that even on a busy machine the first signal is the one that ends it.
timeout -k 10 1 perl -e 'sleep 20'; echo "with -k rc=$?"
