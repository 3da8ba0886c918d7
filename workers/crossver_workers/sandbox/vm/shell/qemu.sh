#!/bin/sh
# qemu.sh COMMAND... runs on the host, in a session of its own. It kills the command once crossver closes its input.

exec 3<&0
{
    read -r _
    kill -9 0
} <&3 >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
