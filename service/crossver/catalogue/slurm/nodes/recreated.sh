# shellcheck shell=sh
# What the reproducers about recreated nodes share. They run as root.

address_of() {
    getent hosts "$1" | cut -d ' ' -f 1
}

recreate() {
    cluster recreate "$@" || exit 2
    # The controller overlooks a failure to reach a node that it heard from in the same second.
    sleep 1.1
}

# Runs a task on every node, and says whether each ran where its host's name now points.
launch() {
    # shellcheck disable=SC2016
    srun -N "$(sinfo -h -N | wc -l)" sh -c 'echo $(hostname -I) $(hostname)' > tasks 2> errors
    if [ "$(sort tasks)" = "$(grep ' n[0-9]*$' /etc/hosts | sort)" ]; then
        echo "the job ran"
    else
        echo "the job did not start ($(grep -m 1 -oE "Can't find an address|Communication connection failure" errors))"
        return 1
    fi
}

# Waits for either end of a job's clean-up: the controller has heard from every node, or has failed to reach one.
released() {
    while states=$(sinfo -h -o %T); do
        case $states in
            idle) echo "the nodes went idle" && return 0 ;;
            *'*'*) echo "a node stuck completing" && return 1 ;;
        esac
        sleep 0.3
    done
}

# A node that is stuck flips between completing and completing*, so it has no one state to record.
repair() {
    sinfo -h -N -o '%N %n' | while read -r node host; do
        scontrol update NodeName="$node" NodeAddr="$(address_of "$host")"
    done
    nodes=$(sinfo -h -o %N)
    scontrol update NodeName="$nodes" State=DOWN Reason='was stuck completing'
    # A ping may have returned them to service already.
    scontrol update NodeName="$nodes" State=RESUME > /dev/null 2>&1
    until [ "$(sinfo -h -o %T)" = idle ]; do sleep 0.3; done
}

# Fails unless a job runs and gives its nodes back. Sets stuck if it keeps them.
run_a_job() {
    stuck='' failed=''
    start=$(launch) || failed=yes
    end=$(released) || stuck=yes
    echo "$1: $start, and $end"
    [ -z "$failed$stuck" ]
}

try_a_job() {
    run_a_job "$1" && return
    [ -z "$stuck" ] || repair
    return 1
}
