# shellcheck shell=sh
# This measures what a cell uses. It starts no process, so it works at the process cap. It needs init.sh and spec.sh.
: "${HERE:?}" "${MEMORY_KIB:?}" "${MAX_TASKS:?}" "${SCRATCH:?}" "${REPORTS:?}" "${token:?}"

while read -r key PAGE_KIB _; do
    [ "$key" = KernelPageSize: ] && break
done </proc/self/smaps

# watch PATH... reports usage, and which of the paths exist, each time crossver polls. A shell has no timer of its own.
watch() {
    while read -r word closely && [ "$word" = look ]; do
        number=0
        for path; do
            [ -e "$path" ] && say stage "$number"
            number=$((number + 1))
        done
        for user in root tester; do
            [ -s "$HERE/$user.asks" ] && say console "$user"
        done
        count_tasks
        is_over_memory && say hit memory
        [ -z "$closely" ] || tell_scheduling
        say looked
    done
    # Inside a container, -1 means every other process except the first.
    kill -9 -1
}

# This reports how long the command's processes have run and waited, for lost_time.py.
tell_scheduling() {
    while read -r key value; do
        [ "$key" = Pid: ] && own=$value
        [ "$key" = Cpus_allowed: ] && say cores "$value" && break
    done </proc/self/status
    for process in /proc/[0-9]*; do
        [ "$process" != "/proc/$own" ] || continue
        read -r value <"$process/stat" && say process "$value"
        # The first process only reaps, and its waits came before the command began.
        [ "$process" != /proc/1 ] || continue
        for thread in "$process"/task/*; do
            read -r value <"$thread/schedstat" && say thread "${thread##*/}" "$value"
        done
    done
}

last_look() {
    count_tasks
    was_killed_for_memory && say hit memory
    for place in $SCRATCH; do
        [ -w "$place" ] && [ -x "$place" ] && ! echo >"$place/$token" && say hit disk
    done
    set -- "$REPORTS"/*
    [ "$#" -gt 1 ] || [ -e "$1" ] || say no-reports
}

count_tasks() {
    set -- /proc/[0-9]*/task/*
    [ "$#" -lt "$MAX_TASKS" ] || say hit processes
    # This happens only if the engine has no cgroup that caps processes.
    [ "$#" -lt $((2 * MAX_TASKS)) ] || kill -9 -1
}

was_killed_for_memory() {
    for events in /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control; do
        while read -r key value; do
            [ "$key" = oom_kill ] && [ "$value" != 0 ] && return 0
        done <"$events"
    done
    return 1
}

is_over_memory() {
    was_killed_for_memory && return 0
    room=$MEMORY_KIB
    for process in /proc/[0-9]*; do
        read -r _ resident shared _ <"$process/statm" && room=$((room - (resident - shared) * PAGE_KIB))
    done
    [ "$room" -lt 0 ] || return 1
    # That sum counts a page once for each fork that shares it. The exact sum is slow to read, so it comes second.
    room=$MEMORY_KIB
    for process in /proc/[0-9]*; do
        while read -r key value _; do
            case $key in Pss_Anon: | Pss_Shmem: | SwapPss:) room=$((room - value)) ;; esac
        done <"$process/smaps_rollup"
        [ "$room" -lt 0 ] && return 0
    done
    return 1
}
