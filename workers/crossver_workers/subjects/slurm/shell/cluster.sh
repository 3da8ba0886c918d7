#!/bin/bash -p
# This is the `cluster` command. It runs as the script's user, and asks root only to stop and start nodes.

# The script's variables are cleared because they affect Slurm's commands. SQUEUE_STATES, for example, would hide jobs.
# shellcheck disable=SC2046
unset -v $(compgen -e) 2>/dev/null
# shellcheck source=/dev/null
{
    . /run/crossver/slurm/settings.sh
    . "$STATE/clock.sh"
    . "$STATE/settling.sh"
}

refuse() {
    echo "cluster: $1" >&2
    exit 2
}

check_nodes() {
    local name
    for name; do
        [[ $name =~ ^n[0-9]+$ && -e $STATE/up/$name ]] ||
            refuse "there is no node \"$name\"; this cluster has n1 to n$NODES, as set by nodes under [slurm]"
    done
}

is_in_state() {
    local states
    states=$(sinfo -h -a -N -n "$1" -o %T 2>/dev/null)
    [[ ${states%%$'\n'*} == "$2" ]]
}

is_answered() {
    [[ -s $STATE/answers/$1 ]]
}

ask_root() {
    local id answer
    tick
    id=$$$NOW
    echo "$id $*" >"$STATE/requests"
    # This wait needs no time limit, because both root's work and the script have one.
    until poll 60 is_answered "$id"; do :; done
    read -r answer <"$STATE/answers/$id"
    [[ $answer == ok ]] && return
    echo "cluster $*: $answer" >&2
    return 1
}

case $1:$# in
    settle:1) settle 2>/dev/null || true ;;
    wait:3 | wait:4)
        check_nodes "$2"
        [[ ${4-0} =~ ^[0-9]{1,6}$ ]] || refuse "\"$4\" is not a whole number of seconds"
        poll $((10#${4:-$SETTLE_SECONDS})) is_in_state "$2" "$3"
        ;;
    stop:* | start:* | recreate:*)
        (($# > 1)) || refuse "$1 needs a node, as in: cluster $1 n1"
        check_nodes "${@:2}"
        ask_root "$@"
        ;;
    *) refuse 'usage: cluster settle | stop NODE... | start NODE... | recreate NODE... | wait NODE STATE [SECONDS]' ;;
esac
