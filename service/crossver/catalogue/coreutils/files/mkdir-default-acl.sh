#!/bin/sh
# /// crossver
# title = "What mode and ACL does mkdir -p give a folder below one with a default ACL?"
# link = "https://github.com/uutils/coreutils/issues/11036"
# subject = "coreutils"
# tags = ["mkdir", "mode", "acl", "deployment"]
# include = ["scaffold"]
#
# [[expect]]
# on = [
#     "gnu@8.31", "gnu@8.32", "gnu@9.1", "gnu@9.3", "gnu@9.4", "gnu@9.5", "gnu@9.7", "gnu@9.10", "gnu@9.11",
#     "uutils@0.12", "busybox@1.30", "busybox@1.35", "busybox@1.37", "busybox@1.38",
# ]
# exit_code = 0
# stdout = "on tmpfs\nyear 770\nmonth 770\nu::rwx u:4242:rwx g::r-x m::rwx o::--- d:u::rwx d:u:4242:rwx d:g::r-x d:m::rwx d:o::---\n"
#
# [[expect]]
# on = "uutils@0.0.17"
# exit_code = 0
# stdout = "on tmpfs\nyear 770\nmonth 755\nu::rwx u:4242:rwx g::r-x m::r-x o::r-x d:u::rwx d:u:4242:rwx d:g::r-x d:m::rwx d:o::---\n"
#
# [[expect]]
# on = "uutils@0.0.30"
# exit_code = 0
# stdout = "on tmpfs\nyear 775\nmonth 775\nu::rwx u:4242:rwx g::r-x m::rwx o::r-x d:u::rwx d:u:4242:rwx d:g::r-x d:m::rwx d:o::---\n"
# ///
. ./scaffold
filesystem /case
folders shared
setfacl -d -m u:4242:rwx,o::- shared
mkdir -p shared/year/month || exit
describe "%f %m" shared/year shared/year/month
acl shared/year/month
