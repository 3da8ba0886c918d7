# shellcheck shell=bash
# These functions tell whether a daemon is ready. They are called through `poll`, and need settings.sh and settling.sh.
# Each returns 0 if it is, 1 if it is not yet, and 2 if the daemon that is named in FAILED has exited or was refused.
: "${STATE:?}"

declare -A REGISTERED_AT

# has_socket PATH DAEMON
has_socket() {
    [[ -S $1 ]] && return 0
    is_running "$2" || return 2
    return 1
}

# listens DAEMON succeeds once that daemon listens on a TCP port. `setup` may have left other servers listening.
listens() {
    local _ state inode pid descriptor
    is_running "$1" || return 2
    read -r pid <"$STATE/pids/$1"
    while read -r _ _ _ state _ _ _ _ _ inode _; do
        [[ $state == 0A ]] || continue
        : "${descriptor:=$(readlink "/proc/$pid/fd/"*)}"
        [[ $descriptor == *"socket:[$inode]"* ]] && return 0
    done </proc/net/tcp
    return 1
}

# have_registered NODE... recognises a new registration by slurmd's start time, which is in whole seconds.
have_registered() {
    local name listing
    local -A reported
    FAILED=slurmctld
    controller_is_alive || return 2
    for name; do
        FAILED=${DAEMON_ON[$name]}
        is_up "$name" || return 2
        [[ -s $STATE/$FAILED.err ]] || return 1
        ! is_refused "$FAILED" || return 2
    done
    listing=$'\n'$(SLURM_TIME_FORMAT=%s scontrol --all --oneliner show node 2>/dev/null)
    for name; do
        FAILED=${DAEMON_ON[$name]}
        [[ $listing =~ NodeHostName=$name\ [^$'\n']*SlurmdStartTime=([0-9]+) ]] || return 1
        reported[$name]=${BASH_REMATCH[1]}
        ((${reported[$name]} > ${REGISTERED_AT[$name]:-0})) || return 1
    done
    for name; do
        REGISTERED_AT[$name]=${reported[$name]}
    done
}

# is_refused DAEMON succeeds once a slurmd has failed three times to be understood by a controller of another version.
# Its output is then cut after the first attempt, because what follows depends on when the controller pings it.
is_refused() {
    local own output=$STATE/$1.err
    root_of "$1"
    own=$ROOT
    root_of slurmctld
    [[ $own != "$ROOT" ]] || return 1
    (($(grep -acE 'Unable to register: (Unspecified|Insane|Zero Bytes|Incompatible|Protocol version)' "$output") >= 3)) &&
        sed -i '/Unable to register/q' "$output"
}

# This succeeds once slurmdbd knows the controller's resources, and where to send it each change of the records.
is_registered() {
    local name known
    [[ $(sacctmgr -nP show cluster "$CLUSTER_NAME" format=ControlPort) == [1-9]* ]] || return 1
    [[ $(scontrol show config) =~ AccountingStorageTRES\ +=\ ([^[:space:]]+) ]] || return 1
    known=$'\n'$(sacctmgr -nP show tres format=Type,Name%100)$'\n'
    for name in ${BASH_REMATCH[1]//,/ }; do
        name=${name,,}
        [[ $name != */* || ${known,,} == *$'\n'"${name/\//|}"$'\n'* ]] || return 1
    done
}

knows_tester() {
    [[ $(scontrol show assoc_mgr flags=assoc users=tester) == *UserName=tester* ]]
}

# can_register_anew NODE succeeds once a new start time would differ from the node's last.
can_register_anew() {
    local now
    printf -v now '%(%s)T' -1
    ((now > ${REGISTERED_AT[$1]:-0}))
}
