#!/bin/sh
# This replaces a cell's script with an interactive shell. The console is on descriptors 5 to 7.

run_on_console=/run/crossver/engine/run_on_console.sh
[ -e "$run_on_console" ] && [ "$1" != attached ] && exec /bin/sh "$run_on_console" "$0"

if bash=$(command -pv bash); then set -- "$bash" --norc; else set -- /bin/sh; fi
if [ -t 5 ]; then
    IFS= read -r PS1 </run/crossver/console
    export PS1 TERM=xterm
    set -- "$@" -i
fi
if [ -t 5 ] && [ ! -e "$run_on_console" ]; then
    # The terminal was opened outside the sandbox, so its path means nothing here and `tty` would not find it.
    # A virtual machine's terminal is its own.
    [ -e /run/crossver/vm ] || exec 5<>/dev/pts/0 6>&5 7>&5
    # Ctrl-C and job control need a session whose terminal this is.
    if setsid=$(command -pv setsid); then set -- "$setsid" -c "$@"; fi
fi
# The shell starts in a child, which leads no process group, so that setsid need not fork.
(exec "$@" <&5 >&6 2>&7 5>&- 6>&- 7>&-)
exit "$?"
