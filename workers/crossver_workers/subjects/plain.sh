#!/bin/sh
# plain.sh USER runs `setup` as root, and then the script as that user.

# shellcheck source=/dev/null
. /run/crossver/steps.sh
run_setup || exit
[ -e /run/crossver/checks ] || become "$1"

mark_time
# This shell's own messages, such as "Killed", must not appear in the script's output.
{ (exec 2>&3 3>&- && become "$1"); } 3>&2 2>/dev/null
set -- "$?"
keep_check_reports
exit "$1"
