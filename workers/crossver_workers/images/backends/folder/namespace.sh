#!/bin/sh
# This is the first process in a build's namespaces. When it ends, the kernel ends the rest and drops their mounts.
# Usage: namespace.sh COMMAND...
# Standard input is a pipe from crossver. A line on it means that the ids are mapped, and EOF that crossver is gone.
set -eu

echo unmapped
read -r _

trap 'exit 143' TERM
exec 3<&0
{
    read -r _ || kill -TERM $$
} <&3 &

# The new root cannot walk to a folder below a private home, so the one that it starts in is bound to /tmp.
umask 022
setpriv --reuid=0 --regid=0 --clear-groups --inh-caps=-all \
    sh -ec 'mount --no-canonicalize --bind . /tmp; cd /tmp; exec "$@"' sh "$@" </dev/null 3<&- &
wait $!
