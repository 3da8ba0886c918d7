#!/bin/sh
# start.sh COMMAND... changes the tools as the plan says, and then execs the command.

(
    # shellcheck source=/dev/null
    [ ! -e /etc/crossver/environment ] || . /etc/crossver/environment
    PERL_BADLANG=0
    export PERL_BADLANG
    command -v perl >/dev/null && exec perl /run/crossver/blame/change.pl
    echo 'this image has no perl, so add packages = "perl" to the header, or perl to the source' >&2
    exit 1
) || exit
: >/run/crossver/reports/blame.ready
exec "$@"
