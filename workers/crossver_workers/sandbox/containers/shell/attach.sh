#!/bin/sh
# The engine starts `attach.sh USER` with the console as its streams, to run what run_on_console.sh asked for.

read -r script <"${0%/*}/$1.asks"
trap : INT QUIT TERM
exec 5<&0 6>&1 7>&2 2>/dev/null
# shellcheck source=/dev/null
(
    set -- "${0%/*}/$1.env" "$script"
    . "${0%/*}/reset_environment.sh"
    . "$1"
    exec /bin/sh "$2" attached
)
echo "$?" >"${0%/*}/left"
