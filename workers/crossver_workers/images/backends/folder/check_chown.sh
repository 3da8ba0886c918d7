#!/bin/sh
# Fails unless the range's root can give a file in the current folder to another user.
set -eu

trap 'rm -f owned' EXIT
touch owned
chown 1000:1000 owned
[ "$(stat -c %u:%g owned)" = 1000:1000 ] || { echo 'chown has no effect' && exit 1; }
