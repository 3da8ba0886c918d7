# shellcheck shell=sh
# This clears the variables, umask and limits that came from the engine, the image and crossver's caller.

set -f
IFS='
'
# A line inside a value may look like a name too, and unsetting that does no harm.
for line in $(export -p); do
    line=${line#export }
    command unset "${line%%=*}"
done 2>/dev/null
unset IFS
set +f
umask 022
# shellcheck disable=SC3045
for limit in -d -f -m -t -v; do ulimit -S "$limit" unlimited; done 2>/dev/null
