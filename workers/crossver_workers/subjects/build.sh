#!/bin/sh
# build.sh USER runs a header's `build` as that user, and if it passes, writes the work directory to stdout as a tar.

# shellcheck source=/dev/null
. /run/crossver/steps.sh
unpack_work || exit
(become "$1" /bin/sh -e /run/crossver/script) \
    </dev/null >/run/crossver/reports/build.stdout 2>/run/crossver/reports/build.stderr
set -- "$?"
echo "$1" >/run/crossver/reports/build.status
[ "$1" = 0 ] || exit "$1"
cd /case && exec tar -cf - .
