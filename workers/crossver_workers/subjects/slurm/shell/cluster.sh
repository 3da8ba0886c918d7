#!/bin/bash -p
# This is the `cluster` command. It runs as the script's user, and asks root for what needs root.

refuse() {
    echo "cluster: $1" >&2
    exit 2
}

# The script may change its user because the supervisor left it the capabilities for that. The command loses them.
if [[ $1 == as ]]; then
    (($# > 2)) || refuse 'as needs a user and a command, as in: cluster as alice sbatch job.sh'
    # shellcheck source=/dev/null
    id=$(. /run/crossver/slurm/settings.sh && [[ $2 ]] && echo "${USER_IDS[$2]}")
    [[ $id ]] || refuse "there is no user \"$2\"; add it to users under [slurm]"
    setpriv=(command -p setpriv --reuid "$id" --regid "$id" --clear-groups)
    ((id == 0)) || setpriv+=(--inh-caps=-all --ambient-caps=-all)
    "${setpriv[@]}" /bin/sh -c : 2>/dev/null || refuse 'as works in the script itself, and not in a job or under another as'
    export USER=$2 LOGNAME=$2
    [[ $2 == @(root|tester) ]] || export HOME=/home/$2
    "${setpriv[@]}" -- "${@:3}"
    exit
fi

# The script's variables are cleared because they affect Slurm's commands. SQUEUE_STATES, for example, would hide jobs.
# shellcheck disable=SC2046
unset -v $(compgen -e) 2>/dev/null
# shellcheck source=/dev/null
{
    . /run/crossver/slurm/settings.sh
    . "$STATE/clock.sh"
    . "$STATE/settling.sh"
}

check_nodes() {
    local name
    for name; do
        [[ $name && ${DAEMON_ON[$name]} ]] ||
            refuse "there is no node \"$name\"; this cluster has ${NODES[*]}, as set under [slurm]"
    done
}

check_roles() {
    local role
    for role; do
        [[ $role != accounting ]] || ((HAS_ACCOUNTING)) ||
            refuse 'this cluster has no accounting; set accounting = true under [slurm]'
        [[ $role == @(accounting|controller|nodes|clients) || ($role && ${DAEMON_ON[$role]}) ]] ||
            refuse "\"$role\" is not accounting, controller, nodes, clients or one of the nodes, which are ${NODES[*]}"
    done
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
    IFS= read -r -d '' answer <"$STATE/answers/$id"
    answer=${answer%$'\n'}
    [[ $answer == ok ]] && return
    echo "cluster $*: $answer" >&2
    return 1
}

case $1:$# in
    # In a mixed cluster root does the waiting, because only root can run the controller's own commands.
    settle:1) if ((IS_MIXED)); then ask_root settle; else settle_for_the_script; fi ;;
    wait:3 | wait:4)
        check_nodes "$2"
        [[ ${4-0} =~ ^[0-9]{1,6}$ ]] || refuse "\"$4\" is not a whole number of seconds"
        set -- "$2" "$3" $((10#${4:-$SETTLE_SECONDS}))
        if ((IS_MIXED)); then ask_root wait "$1" "$3" "${2//[[:space:]]/_}" 2>/dev/null; else await_state "$@"; fi
        ;;
    upgrade:*)
        (($# > 1)) || refuse 'upgrade needs a role, as in: cluster upgrade controller nodes clients'
        check_roles "${@:2}"
        ask_root "$@"
        ;;
    stop:* | start:* | recreate:* | reboot:*)
        (($# > 1)) || refuse "$1 needs a node, as in: cluster $1 n1"
        check_nodes "${@:2}"
        [[ $1 != reboot ]] || ((NEEDS_VM)) || refuse 'reboot needs a kernel of its own; put vm = true in the header'
        ask_root "$@"
        ;;
    *) refuse 'usage: cluster settle | stop|start|recreate|reboot NODE... | upgrade ROLE... | wait NODE STATE [SECONDS] | as USER COMMAND...' ;;
esac
