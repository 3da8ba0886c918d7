#!/bin/sh
# /// crossver
# title = "Does cp -pu know the newer file in the hour that daylight saving repeats?"
# label = "TZ=${ZONE}"
# subject = "coreutils"
# tags = ["cp", "time", "time-zone", "deployment"]
# include = ["scaffold"]
#
# [params]
# ZONE = ["UTC", "Europe/Zurich"]
#
# [[expect]]
# on = [
#   "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#   "uutils@0.0.17", "uutils@0.0.30", "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "newer\n1729991700\n"
# stderr = ""
# ///
. ./scaffold
echo older > older
echo newer > newer
# In Zurich, these are 02:45 in summer time and, half an hour later, 02:15 in winter time.
set_time 1729989900 older
set_time 1729991700 newer
TZ=$ZONE cp -pu newer older || exit
contents older
describe %Ts older
