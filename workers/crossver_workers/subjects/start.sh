#!/bin/sh
# start.sh [COMMAND...] execs the script, or the command, with the parameters in its environment.
# They are set last, since one may be called PATH, IFS or LD_PRELOAD.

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
