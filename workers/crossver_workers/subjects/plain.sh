#!/bin/sh
# plain.sh USER runs `setup` as root, and then the script as that user.

# shellcheck source=/dev/null
. /run/crossver/steps.sh
run_setup && become "$1"
