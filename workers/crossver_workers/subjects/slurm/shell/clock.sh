# shellcheck shell=bash
# These functions poll without starting a process for each pause, because many cells wait at once on few cores.

# Nothing is ever written here, so a read ends only when its time is up.
exec {NEVER}<>"$STATE/never"

# Before 5.2, bash ends a read with one SIGALRM, and waits for ever if that comes just before the read begins. There a
# pause is a process after all. It is sleep under another name, so that a script which looks for its own finds no other.
HAS_SAFE_READ=1
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 502)) && "$STATE/pause" 0 2>/dev/null; then HAS_SAFE_READ=0; fi

# A virtual machine says how many times slower it computes, if its CPUs are emulated.
SLOWDOWN=1 EXCUSED=0 CPUS=(/sys/devices/system/cpu/cpu[0-9]*)
[[ ! -e /run/crossver/slowdown ]] || read -r SLOWDOWN </run/crossver/slowdown

# Sets NOW, in milliseconds. Uptime does not jump when the host's clock is set.
# Also sets CLOCK, by which limits are measured. It runs SLOWDOWN times slower than NOW while a CPU is busy.
tick() {
    local seconds idle before=$NOW worked=$WORKED
    read -r seconds idle </proc/uptime
    NOW=$((10#${seconds/./} * 10))
    if ((SLOWDOWN > 1)); then
        WORKED=$((NOW * ${#CPUS[@]} - 10#${idle/./} * 10))
        worked=$((WORKED - worked > NOW - before ? NOW - before : WORKED - worked))
        EXCUSED=$((EXCUSED + worked - worked / SLOWDOWN))
    fi
    CLOCK=$((NOW - EXCUSED))
}

# pause MILLISECONDS sleeps for that long.
pause() {
    local seconds
    printf -v seconds '%d.%03d' $(($1 / 1000)) $(($1 % 1000))
    if ((HAS_SAFE_READ)); then read -r -t "$seconds" -u "$NEVER"; else "$STATE/pause" "$seconds"; fi || true
}

# wait_out SECONDS returns once CLOCK has advanced that far.
wait_out() {
    local end
    tick
    end=$((CLOCK + $1 * 1000))
    while ((CLOCK < end)); do
        pause $((SLOWDOWN > 1 ? 1000 : end - CLOCK))
        tick
    done
}

# Marks this shell and its later children as ones that only watch, so that lost_time.py leaves out their waits for a CPU.
# Linux ignores this limit, but shows it in a process's stat.
only_watch() {
    ulimit -S -m 1
}

# poll SECONDS COMMAND... repeats the command while it returns 1, and returns its last status, which is 1 on timeout.
# The pause is a share of the time waited, so a short wait ends promptly and a long one is cheap.
poll() {
    local limit=$(($1 * 1000)) began result longest=250
    shift
    # Under emulation a look at the cluster takes a large part of a second, which the daemons need more.
    ((SLOWDOWN == 1)) || longest=3000
    tick
    began=$NOW limit=$((CLOCK + limit))
    while true; do
        "$@"
        result=$?
        ((result == 1)) || return "$result"
        tick
        ((CLOCK < limit)) || return 1
        pause $(((NOW - began) / 5 + 10 > longest ? longest : (NOW - began) / 5 + 10))
    done
}
