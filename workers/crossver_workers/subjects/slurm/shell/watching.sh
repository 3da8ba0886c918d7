# shellcheck shell=bash
# These functions sample the nodes' states over time, for timelines.py. They need clock.sh and settling.sh.

WATCH_MILLISECONDS=500
MAX_CHANGES=200

start_watching() {
    tick
    WATCHED_FROM=$NOW
    watch_nodes >"$REPORTS/timeline" 2>/dev/null 3>&- 4>&- &
    WATCHER=$!
}

stop_watching() {
    kill -KILL -- "-$WATCHER" 2>/dev/null
    wait "$WATCHER" 2>/dev/null
    tick
    echo $((NOW - WATCHED_FROM)) >"$REPORTS/watched"
}

# Prints `MILLISECONDS NODE=STATE...` whenever the states differ from the last sample.
watch_nodes() {
    local states last=nothing changes=0
    only_watch
    while true; do
        # A query that fails may take a whole MessageTimeout, so it is dated by its start.
        tick
        if controller_is_alive && states=$(sinfo -h -a -N -o '%N=%T'); then tick; else states=silent; fi
        if [[ $states != "$last" ]]; then
            ((++changes > MAX_CHANGES)) && states=capped
            echo "$((NOW - WATCHED_FROM)) ${states//$'\n'/ }"
            [[ $states == capped ]] && return
            last=$states
        fi
        pause $((WATCH_MILLISECONDS * (SLOWDOWN + 1) / 2))
    done
}
