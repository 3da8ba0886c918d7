#!/bin/sh
# run_on_console.sh SCRIPT: has attach.sh run that shell script on the console, and ends as it does.

here=${0%/*}
# shellcheck disable=SC3067
if [ -O "$here/root.asks" ]; then asker=root; else asker=tester; fi
export -p >"$here/$asker.env"
echo "$1" >"$here/$asker.asks"
read -r status <"$here/left"
exit "$status"
