#!/bin/sh
# start.sh [COMMAND...] execs the script, or the command, with the parameters in its environment.
# They are set last, since one may be called PATH, IFS or LD_PRELOAD.

# The trap fires only if no exec is reached. scripts.py fills in the mark, which tells this failure from the script's.
trap 'printf "crossver stopped at %s\n" @MARK@ >&2' EXIT
# If root's steps came before, they learn here that they worked.
{ echo >&9; } 2>/dev/null
exec 9>&-

# A script that asks for a terminal starts again on one. PERL_BADLANG keeps perl quiet in an image without C.UTF-8.
if [ "$#" -eq 0 ] && [ -e /run/crossver/terminal.pl ] && [ ! -t 0 ]; then
    command -v perl >/dev/null && PERL_BADLANG=0 exec perl /run/crossver/terminal.pl /bin/sh "$0"
    echo 'this image has no perl for its terminal, so add packages = "perl" to the header, or perl to the source' >&2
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
    echo "this image has no $1 to run the script with; name its package under packages, in the header" >&2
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
if [ ! -f "$1" ] || [ ! -x "$1" ]; then
    echo "$1 cannot be executed" >&2
    exit 126
fi

# shellcheck source=/dev/null
. /run/crossver/params
exec "$@"
