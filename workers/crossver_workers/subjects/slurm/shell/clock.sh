# shellcheck shell=bash
# These functions poll without starting a process for each pause, because many cells wait at once on few cores.

# Nothing is ever written here, so a read ends only when its time is up.
exec {NEVER}<>"$STATE/never"

# Sets NOW, in milliseconds. Uptime does not jump when the host's clock is set.
tick() {
    local seconds _
    read -r seconds _ </proc/uptime
    NOW=$((10#${seconds/./} * 10))
}

# pause MILLISECONDS sleeps for that long, which must be under 1000.
pause() {
    local fraction=$((1000 + $1))
    read -r -t "0.${fraction#1}" -u "$NEVER" || true
}

# Marks this shell and its later children as ones that only watch, so that lost_time.py leaves out their waits for a CPU.
# Linux ignores this limit, but shows it in a process's stat.
only_watch() {
    ulimit -S -m 1
}

# poll SECONDS COMMAND... repeats the command while it returns 1, and returns its last status, which is 1 on timeout.
# The pause is a share of the time waited, so a short wait ends promptly and a long one is cheap.
poll() {
    local limit=$(($1 * 1000)) began result waited
    shift
    tick
    began=$NOW
    while true; do
        "$@"
        result=$?
        ((result == 1)) || return "$result"
        tick
        waited=$((NOW - began))
        ((waited < limit)) || return 1
        pause $((waited > 1200 ? 250 : 10 + waited / 5))
    done
}
