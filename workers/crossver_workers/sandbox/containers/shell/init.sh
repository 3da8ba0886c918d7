# shellcheck shell=sh
# This is a container's first process, which the cell's command cannot signal. It needs only the shell's builtins.
# It reports in frames: lines marked with `token`, which streams.py separates from the command's output.
: "${token:?}"
HERE=/run/crossver/engine

say() {
    printf '\001%s %s\n' "$token" "$*"
}

# shellcheck source=/dev/null
{
    . "$HERE/reset_environment.sh"
    . "$HERE/spec.sh"
    . "$HERE/watcher.sh"
}

describe() {
    while read -r _ _ _ _ point _; do say mount "$point"; done </proc/self/mountinfo
    while read -r inner outer _; do say ids "$inner" "$outer"; done </proc/self/uid_map
    say ready "$$"
}

# This is the fallback for pipes that no user in the container owns. Without `cat`, only /dev/stderr stops working.
pump_streams() {
    cat=$(command -pv cat) || return
    "$cat" <"$HERE/stdout" >&3 &
    stdout_pump=$!
    "$cat" <"$HERE/stderr" >&4 &
    stderr_pump=$!
    exec 6>&3 7>&4 3>"$HERE/stdout" 4>"$HERE/stderr" >&3
}

# A process that was killed holds its pipe until it next gets a core, and what is written meanwhile is lost.
lives() {
    while read -r key pending; do
        [ "$key" = ShdPnd: ] && [ $((0x${pending#?????????????} & 0x100)) = 0 ] && return 0
    done <"/proc/$1/status"
    return 1
}

# The shell's own messages, such as "Killed", must not appear in the command's output.
exec 3>&1 4>&2 5<&0 2>/dev/null
describe
read -r _ || exit
while read -r limit; do say limit "$limit"; done </proc/self/limits
stdout_pump='' stderr_pump=''
# The pumps and the watcher must survive a `kill 0`.
trap '' HUP TERM USR1 USR2
# Scripts write to /dev/stderr, which reopens the pipe.
true >>/proc/1/fd/4 || pump_streams
watch "$@" <&5 &
watcher=$!
trap - HUP TERM USR1 USR2
# The engine's threads use up a varying number of process ids, and bash's messages show the script's.
while [ "$!" -lt 48 ]; do
    : &
    wait "$!"
done
say begin
say begin >&4

: | (
    echo 1000 >/proc/self/oom_score_adj
    # This lets the streams be reopened after a change of user. Nothing else depends on it.
    [ "$AS" = root ] && command -p chmod 666 /proc/self/fd/0 /proc/self/fd/3 /proc/self/fd/4
    start
)
status=$?

kill -9 "$watcher"
if [ -n "$stdout_pump" ]; then
    # The command may have killed the pumps.
    { lives "$stdout_pump" && say alive; } || exec >&6
    { lives "$stderr_pump" && say alive >&4; } || exec 4>&7
fi
last_look
say end "$status"
say end "$status" >&4
# The container ends with this process, so it waits until crossver has received all the output.
while read -r word && [ "$word" != leave ]; do :; done
exit 0
