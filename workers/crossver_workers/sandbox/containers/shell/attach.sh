#!/bin/sh
# attach.sh USER: started by the engine with the console as its streams, for run_on_console.sh.

read -r script <"${0%/*}/$1.asks"
trap : INT QUIT TERM
exec 5<&0 6>&1 7>&2 2>/dev/null
# shellcheck source=/dev/null
(
    set -- "${0%/*}/$1.env" "$script"
    . "${0%/*}/afresh.sh"
    . "$1"
    exec /bin/sh "$2" attached
)
echo "$?" >"${0%/*}/left"
