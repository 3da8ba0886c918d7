#!/bin/sh
# start.sh [COMMAND...] execs the script, or the command, with the parameters in its environment.
# They are set last, since one may be called PATH, IFS or LD_PRELOAD.

# A script that asks for a terminal starts again on one. PERL_BADLANG keeps perl quiet in an image without C.UTF-8.
if [ "$#" -eq 0 ] && [ -e /run/crossver/terminal.pl ] && [ ! -t 0 ]; then
    command -v perl >/dev/null && PERL_BADLANG=0 exec perl /run/crossver/terminal.pl /bin/sh "$0"
    echo "this image has no perl" >&2
    exit 1
fi

# shellcheck source=/dev/null
[ ! -e /etc/crossver/environment ] || . /etc/crossver/environment

if [ "$#" -eq 0 ]; then
    # shellcheck source=/dev/null
    . /run/crossver/interpreter
    if [ "$#" -eq 0 ]; then
        if command -v bash >/dev/null; then set -- bash; else set -- /bin/sh; fi
    fi
    set -- "$@" /run/crossver/script
fi

if ! command -v "$1" >/dev/null; then
    echo "crossver: this image has no $1 to run the script with" >&2
    exit 127
fi

case $1 in
*/*) ;;
*)
    found=$(command -v "$1")
    shift
    set -- "$found" "$@"
    ;;
esac

# shellcheck source=/dev/null
. /run/crossver/params
exec "$@"
