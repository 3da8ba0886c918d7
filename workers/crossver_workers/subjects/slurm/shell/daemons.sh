# shellcheck shell=bash
# These functions start and stop a cluster's daemons. They need settings.sh, clock.sh and settling.sh.
# $STATE/up/NAME holds the pid of a node's slurmd, and is empty while the node is stopped.
: "${STATE:?}" "${STARTED:?}"

BOOT_SECONDS=40
FIRST_HOST=11 LAST_HOST=254

declare -A HOST_OF RESOLVES STARTED_AT
NEXT_HOST=$FIRST_HOST

# Returns 0 once every started node has registered, 2 if the daemon named in FAILED exited, and 1 if time ran out.
boot() {
    local number first=()
    printf '%s\n' 'link set lo up' 'link add cluster address 02:00:00:00:00:01 type bridge' \
        'address add 192.0.2.1/24 dev cluster' 'link set cluster up' | ip -batch - || fault 'cannot make a network'
    echo 192.0.2.1 >>"$REPORTS/addresses"
    for ((number = 1; number <= NODES; number++)); do
        give_address "n$number"
        RESOLVES[n$number]=yes
        : >"$STATE/up/n$number"
        # The log is created here so that the default user can read it.
        : >>"$LOGS/slurmd-n$number.log"
        ((number <= STARTED)) && first+=("n$number")
    done
    write_hosts
    # munged starts only now, because its credentials carry the address that its host name had when it started.
    munged --foreground --force --key-file="$STATE/munge.key" --socket="$MUNGE_SOCKET" \
        --pid-file="$STATE/munged.pid" --seed-file="$STATE/munged.seed" >"$STATE/munged.err" 2>&1 &
    MUNGED=$!
    apply_quirks
    poll "$BOOT_SECONDS" munged_listens || fault "munged did not start: $(<"$STATE/munged.err")"

    : >>"$LOGS/slurmctld.log"
    slurmctld -D >"$STATE/slurmctld.err" 2>&1 &
    CONTROLLER=$!
    echo "$CONTROLLER" >"$STATE/controller"
    # A slurmd that finds no controller backs off for seconds.
    FAILED=slurmctld
    poll "$BOOT_SECONDS" controller_listens || return
    start_nodes "${first[@]}"
}

munged_listens() {
    [[ -S $MUNGE_SOCKET ]] && return 0
    [[ -e /proc/$MUNGED ]] || return 2
    return 1
}

controller_listens() {
    local _ state inode descriptor
    [[ -e /proc/$CONTROLLER ]] || return 2
    while read -r _ _ _ state _ _ _ _ _ inode _; do
        [[ $state == 0A ]] || continue
        # `setup` may have left a server of its own listening.
        descriptor=$(readlink "/proc/$CONTROLLER/fd/"*)
        [[ $descriptor == *"socket:[$inode]"* ]] && return 0
    done </proc/net/tcp
    return 1
}

give_address() {
    # Once every address has been used, the free ones are reused.
    while [[ " ${HOST_OF[*]} " == *" $NEXT_HOST "* ]]; do
        NEXT_HOST=$((NEXT_HOST == LAST_HOST ? FIRST_HOST : NEXT_HOST + 1))
    done
    HOST_OF[$1]=$NEXT_HOST
    echo "192.0.2.$NEXT_HOST" >>"$REPORTS/addresses"
}

# The new file is renamed into place, because a daemon may be reading it. Lines that are not the cluster's are kept.
write_hosts() {
    local name line
    {
        while IFS= read -r line; do
            [[ $line =~ [[:space:]](ctl|n[0-9]+)$ ]] || printf '%s\n' "$line"
        done </etc/hosts
        echo '192.0.2.1 ctl'
        for name in "${!RESOLVES[@]}"; do
            echo "192.0.2.${HOST_OF[$name]} $name"
        done
    } >/etc/hosts.new
    # Docker mounts this file, so there it can only be overwritten in place.
    mv /etc/hosts.new /etc/hosts 2>/dev/null || printf '%s\n' "$(</etc/hosts.new)" >/etc/hosts
}

start_nodes() {
    local name waiting=()
    for name; do
        is_up "$name" && continue
        # A slurmd that ended by itself leaves its jobs and its link behind.
        [[ -s $STATE/up/$name ]] && stop_nodes "$name"
        [[ ${RESOLVES[$name]} ]] || { RESOLVES[$name]=yes && write_hosts; }
        poll 2 is_later_than "${STARTED_AT[$name]:-0}"
        unshare --net --uts "$BASH" "$STATE/node.sh" "$name" "${HOST_OF[$name]}" $$ \
            "${STEPD_OPTIONS[@]}" "${SLURMD_OPTIONS[@]}" >"$STATE/slurmd-$name.err" 2>&1 &
        echo $! >"$STATE/up/$name"
        waiting+=("$name")
        # The order in which FUTURE and dynamic nodes register decides their names and their ranks in a job.
        if ((${#SLURMD_OPTIONS[@]})); then
            poll "$BOOT_SECONDS" have_registered "$name" || return
            waiting=()
        fi
    done
    poll "$BOOT_SECONDS" have_registered "${waiting[@]}"
}

# A new registration is recognised by slurmd's start time, which is in whole seconds.
is_later_than() {
    local now
    printf -v now '%(%s)T' -1
    ((now > $1))
}

have_registered() {
    local name listing
    local -A reported
    (($#)) || return 0
    FAILED=slurmctld
    controller_is_alive || return 2
    for name; do
        FAILED=slurmd-$name
        is_up "$name" || return 2
        [[ -s $STATE/$FAILED.err ]] || return 1
    done
    listing=$'\n'$(SLURM_TIME_FORMAT=%s scontrol --all --oneliner show node 2>/dev/null)
    for name; do
        FAILED=slurmd-$name
        [[ $listing =~ NodeHostName=$name\ [^$'\n']*SlurmdStartTime=([0-9]+) ]] || return 1
        reported[$name]=${BASH_REMATCH[1]}
        ((${reported[$name]} > ${STARTED_AT[$name]:-0})) || return 1
    done
    for name; do
        STARTED_AT[$name]=${reported[$name]}
    done
}

stop_nodes() {
    local name holder
    # srun returns just before its node reports the job's end. Stopping the node in between would give random results.
    poll 2 none_is_completing "$@"
    for name; do
        unset "RESOLVES[$name]"
        [[ -s $STATE/up/$name ]] || continue
        # The link is deleted first, so that nothing on the node can tell the controller that it is stopping.
        ip link delete "$name" 2>/dev/null
        read -r holder <"$STATE/keeper-$name"
        poll 10 is_emptied "$holder" || return
        kill -KILL "$holder"
        : >"$STATE/up/$name"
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

recreate_nodes() {
    local name
    stop_nodes "$@" || return
    for name; do
        give_address "$name"
        rm -rf "${SPOOL:?}/$name"
    done
    start_nodes "$@"
}
