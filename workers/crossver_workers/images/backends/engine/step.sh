#!/bin/sh
# This is the first process of a step's container. When it ends, the kernel ends the rest.
# Usage: step.sh MOUNT_POINT COMMAND...
# Standard input is a pipe from crossver. Its end says that crossver is gone, which an engine would not notice.

# This removes an earlier step's mount point. It fails, as it should, while a folder is mounted there.
rmdir "$1" 2>/dev/null
shift

trap 'exit 143' TERM
exec 3<&0
{
    read -r _ || kill -TERM $$
} <&3 &

umask 022
"$@" </dev/null 2>&1 3<&- &
wait $!
