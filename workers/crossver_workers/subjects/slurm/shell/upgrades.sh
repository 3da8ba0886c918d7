# shellcheck shell=bash
# These functions carry out `cluster upgrade`. They need daemons.sh and roots.sh, and return as `boot` does.
: "${STATE:?}"

STOP_SECONDS=20
CHECK_IN_SECONDS=15

upgrade() {
    local role
    for role; do
        case $role in
            accounting) ((!HAS_ACCOUNTING)) || upgrade_service slurmdbd sacctmgr show cluster ;;
            controller) upgrade_controller ;;
            clients) upgrade_clients ;;
            nodes) upgrade_nodes "${NODES[@]}" ;;
            *) upgrade_nodes "$role" ;;
        esac || return
    done
}

# A controller holds back steps until it has heard from their nodes, and srun then waits a minute to ask again.
# Nodes that are too old are never heard from. That is for the script to find, since the controller did come back.
upgrade_controller() {
    local name running=()
    upgrade_service slurmctld squeue || return
    for name in "${NODES[@]}"; do
        ! is_up "$name" || running+=("$name")
    done
    poll "$CHECK_IN_SECONDS" have_checked_in "${running[@]}" || controller_is_alive || return 2
}

# have_checked_in NODE... succeeds once the controller knows their versions, which it does not save with its state.
have_checked_in() {
    local name listing
    controller_is_alive || return 2
    listing=$(scontrol --all --oneliner show node 2>/dev/null)
    for name; do
        [[ $listing =~ NodeHostName=$name\ +(Port=[0-9]+\ +)?Version=[0-9] ]] || return 1
    done
}

# upgrade_service DAEMON [QUESTION...]. A daemon may listen before it has read its state, so it must also answer.
upgrade_service() {
    end_daemon "$1" || return
    rm -f "$STATE/roots/$1"
    launch "$1"
    eval "poll $BOOT_SECONDS ${PROBE_OF[$1]} $1" || return
    (($# == 1)) || poll "$BOOT_SECONDS" answers "$@"
}

answers() {
    local question
    "${@:2}" >/dev/null 2>&1 &
    question=$!
    # A command would go on asking a daemon that has exited until its MessageTimeout.
    while [[ -e /proc/$question ]]; do
        is_running "$1" || { kill -KILL -- "-$question" && return 2; }
        pause 20
    done
    wait "$question" || return 1
}

# Only slurmd restarts, so the node keeps its address and its jobs. Those jobs stay in the root where they started.
upgrade_nodes() {
    local name holder waiting=() uptime
    poll 2 none_is_completing "$@"
    for name; do
        rm -f "$STATE/roots/${DAEMON_ON[$name]}"
        # A node that is stopped stays so, and gets the new version when it starts.
        [[ -s $STATE/pids/${DAEMON_ON[$name]} ]] || continue
        end_daemon "${DAEMON_ON[$name]}" || return
        poll 2 can_register_anew "$name"
        read -r holder <"$STATE/keeper-$name"
        uptime=()
        [[ ! -e $STATE/uptime-$name ]] || uptime=(--time)
        launch "${DAEMON_ON[$name]}" nsenter --target "$holder" --net --uts "${uptime[@]}"
        waiting+=("$name")
        if ((NODES_TAKE_TURNS)); then
            await_nodes "$name" || return
            waiting=()
        fi
    done
    await_nodes "${waiting[@]}"
}

# The script goes on running, so the software changes under it, as it does on a login node.
upgrade_clients() {
    local old new name
    root_of clients
    [[ $ROOT && ! $ROOT/usr -ef /usr ]] || return 0
    old=$(in_root "$ROOT" type -P sinfo) new=$(type -P sinfo)
    FAILED=clients
    mount_software '' "$ROOT" /* 2>"$STATE/clients.err" || return 2
    # The script's PATH cannot be changed from here, so the new commands must be found where the old ones were.
    if [[ ! $ROOT$old -ef $new ]]; then
        mkdir -p "$ROOT${old%/*}"
        for name in "${new%/*}"/s{acct,acctmgr,alloc,attach,batch,bcast,cancel,control,crontab,diag,info,prio,queue,report,run,share,stat,trigger}; do
            ln -sf "$name" "$ROOT${old%/*}/"
        done
    fi
    [[ -z ${ROLE_OF[slurmrestd]} ]] || upgrade_service slurmrestd
}

# end_daemon DAEMON lets it save its state, as a service manager would.
end_daemon() {
    local pid
    FAILED=$1
    is_running "$1" || return 0
    read -r pid <"$STATE/pids/$1"
    kill -TERM "$pid"
    poll "$STOP_SECONDS" has_ended "$1" || { kill -KILL "$pid" && poll "$STOP_SECONDS" has_ended "$1"; }
}

has_ended() {
    ! is_running "$1"
}

# why_not_upgraded STATUS prints the last errors of the daemon that did not come back, each once and without its time.
why_not_upgraded() {
    if (($1 != 2)); then
        echo "$FAILED was not ready in time"
    elif is_running "$FAILED"; then
        echo "$FAILED was refused by the controller"
    else
        echo "$FAILED did not start"
    fi
    grep -aE 'error|fatal|^mount' "$STATE/$FAILED.err" | grep -avE "$ROUTINE_LINES" | sed -E 's/^\[[0-9T:.+-]*\] *//' |
        cut -c -500 | grep -an '' | sort -t: -k2 -u | sort -n | cut -d: -f2- | tail -n 8
}
