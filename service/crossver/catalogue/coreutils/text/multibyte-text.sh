#!/bin/sh
# /// crossver
# title = "Do cut, tr and wc count characters or bytes in UTF-8?"
# subject = "coreutils"
# tags = ["cut", "tr", "wc", "unicode"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "uutils@0.0.30",
#     "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "cut -c: \\xa9\ntr: eea\nwc -m: 3\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = "cut -c: \\xa9\ntr: ea\nwc -m: 3\n"
#
# [[expect]]
# on = "uutils@0.12"
# exit_code = 0
# stdout = "cut -c: a\ntr: eea\nwc -m: 3\n"
#
# [[expect]]
# on = "gnu@9.11"
# exit_code = 0
# stdout = "cut -c: a\ntr: eea\nwc -m: 3\n"
# stderr = ""
# ///
echo "cut -c: $(echo éa | cut -c2)"
echo "tr: $(echo éa | tr é e)"
echo "wc -m: $(echo éa | wc -m)"
