# shellcheck shell=bash
# These functions start and stop the daemons that settings.sh describes. They need cgroups.sh, network.sh, probes.sh,
# quirks.sh and roots.sh.
# $STATE/pids/DAEMON holds a daemon's pid. A node's is empty while the node is stopped.
: "${STATE:?}" "${STARTED:?}"

BOOT_SECONDS=40
declare -A RESOLVES

# Returns 0 once every daemon is ready, 2 if the one named in FAILED exited or refused, and 1 if time ran out.
boot() {
    local name
    # The network comes first, because munge's credentials carry the address that its host had when it started.
    make_network
    for name in "${!ROLE_OF[@]}"; do
        : >"$STATE/pids/$name"
        # The log is created here so that the default user can read it.
        [[ -z ${LOG_OF[$name]} ]] || : >>"${LOG_OF[$name]}"
    done
    # Each waits for the one before. A slurmd that finds no controller, for example, backs off for seconds.
    for name in "${SERVICES[@]}"; do
        start_service "$name" || return
    done
    start_nodes "${NODES[@]:0:STARTED}"
}

# launch DAEMON [WRAPPER...] starts the daemon in the background, through the wrapper if one is given.
launch() {
    local name=$1
    shift
    root_of "$name"
    # What a daemon said before must be gone by the time that its probe first looks.
    : >"$STATE/$name.err"
    if [[ $ROOT ]]; then
        exec "$@" unshare --root="$ROOT" --wd="$PWD" /bin/bash "$STATE/enter.sh" exec_daemon_here "$name"
    else
        exec_daemon "$name" "$@"
    fi >>"$STATE/$name.err" 2>&1 &
    echo $! >"$STATE/pids/$name"
}

exec_daemon() {
    local name=$1 role=${ROLE_OF[$1]}
    shift
    eval "${ENVIRONMENT_OF[$name]} ${QUIRK_ENVIRONMENT[$role]} exec \"\$@\" ${COMMAND_OF[$name]} ${QUIRK_OPTIONS[$role]}"
}

# This runs in another version's root, whose Slurm may need other workarounds.
exec_daemon_here() {
    find_libraries
    apply_quirks
    exec_daemon "$1"
}

start_service() {
    # shellcheck disable=SC2034
    FAILED=$1
    in_root_of "$1" type -P "$1" >/dev/null || fault "this image has no $1; add it to the source's packages, or to its build"
    launch "$1"
    if eval "poll $BOOT_SECONDS ${PROBE_OF[$1]} $1"; then
        eval "${THEN_OF[$1]}" >>"$STATE/$1.err" 2>&1 || return 2
    else
        set -- "$1" "$?"
        [[ ${LOG_OF[$1]} ]] || fault "$1 did not start: $(tail -c 1000 "$STATE/$1.err")"
        return "$2"
    fi
}

start_nodes() {
    local name waiting=() uptime
    for name; do
        is_up "$name" && continue
        # A slurmd that ended by itself leaves its jobs and its link behind.
        [[ -s $STATE/pids/${DAEMON_ON[$name]} ]] && stop_nodes "$name"
        [[ ${RESOLVES[$name]} ]] || { RESOLVES[$name]=yes && write_hosts; }
        poll 2 can_register_anew "$name"
        uptime=()
        [[ ! -e $STATE/uptime-$name ]] || uptime=(nsenter "--time=$STATE/uptime-$name")
        launch "${DAEMON_ON[$name]}" "${uptime[@]}" \
            unshare --net --uts "$BASH" "$STATE/node.sh" "$name" "${ADDRESS_OF[$name]}" $$
        waiting+=("$name")
        if ((NODES_TAKE_TURNS)); then
            await_nodes "$name" || return
            waiting=()
        fi
    done
    await_nodes "${waiting[@]}"
}

# The nodes are probed together, so that one question to the controller serves them all.
await_nodes() {
    (($# == 0)) || eval "poll $BOOT_SECONDS ${PROBE_OF[${DAEMON_ON[$1]}]} $*"
}

stop_nodes() {
    local name holder
    # srun returns just before its node reports the job's end. Stopping the node in between would give random results.
    poll 2 none_is_completing "$@"
    for name; do
        unset "RESOLVES[$name]"
        [[ -s $STATE/pids/${DAEMON_ON[$name]} ]] || continue
        # The link is deleted first, so that nothing on the node can tell the controller that it is stopping.
        ip link delete "host${ADDRESS_OF[$name]}" 2>/dev/null
        read -r holder <"$STATE/keeper-$name"
        poll 10 is_emptied "$holder" || return
        kill -KILL "$holder"
        ((HAS_CGROUPS)) && empty_cgroups "$name"
        : >"$STATE/pids/${DAEMON_ON[$name]}"
    done
    write_hosts
}

none_is_completing() {
    local IFS=,
    ! controller_is_alive || [[ $(squeue -h -a -t COMPLETING -w "$*" -o %i 2>/dev/null) == '' ]]
}

# is_emptied PID kills every other process in that process's network namespace, and succeeds if there was none.
is_emptied() {
    local process found=0
    for process in /proc/[0-9]*; do
        [[ $process != "/proc/$1" && $process/ns/net -ef /proc/$1/ns/net ]] || continue
        kill -KILL "${process#/proc/}"
        found=1
    done
    return "$found"
}

# slurmd reports its host's uptime, from which the controller tells a reboot. A time namespace starts that again.
reboot_nodes() {
    local name
    stop_nodes "$@" || return
    # The controller compares whole seconds, so the boot must come clearly after the node's last answer.
    pause 3000
    tick
    for name; do
        : >>"$STATE/uptime-$name"
        unshare "--time=$STATE/uptime-$name" --boottime=$((-NOW / 1000)) --fork true || return
    done
    start_nodes "$@"
}

recreate_nodes() {
    local name
    stop_nodes "$@" || return
    for name; do
        give_new_address "$name"
        rm -rf "${SPOOL:?}/$name"
    done
    start_nodes "$@"
}
