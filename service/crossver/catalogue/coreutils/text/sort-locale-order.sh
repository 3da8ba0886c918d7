#!/bin/sh
# /// crossver
# title = "Does sort order capitals, accents and punctuation by the locale?"
# label = "LC_ALL=${LOCALE}"
# subject = "coreutils"
# tags = ["sort", "sorting", "locale"]
#
# [params]
# LOCALE = ["C.UTF-8", "en_US.UTF-8"]
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12",
# ]
# params = { LOCALE = "C.UTF-8" }
# exit_code = 0
# stdout = "A B a b\ne f z é\na-d a_c aa ab\n"
# stderr = ""
#
# [[expect]]
# on = ["uutils@0.0.17", "uutils@0.0.30", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38"]
# exit_code = 0
# stdout = "A B a b\ne f z é\na-d a_c aa ab\n"
# stderr = ""
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.12",
# ]
# params = { LOCALE = "en_US.UTF-8" }
# exit_code = 0
# stdout = "a A b B\ne é f z\naa ab a_c a-d\n"
# stderr = ""
# ///
for words in "b A a B" "z é f e" "ab a_c a-d aa"; do
    # shellcheck disable=SC2086  # each word gets a line
    printf '%s\n' $words | LC_ALL=$LOCALE sort > sorted || exit
    sed -z 's/\n\(.\)/ \1/g' sorted
done
