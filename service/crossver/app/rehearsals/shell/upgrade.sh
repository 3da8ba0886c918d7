#!/bin/bash
# This upgrades the cluster in the order that Slurm documents, while one job runs, one waits for it and one is held.
# It reports each check as ok or failed. The checks are also made before the first step, since one that fails there says
# nothing about an upgrade. It exits 1 if anything failed.
set -m
# This file holds more than 1 if the CPUs are emulated.
[[ -e /run/crossver/slowdown && $(</run/crossver/slowdown) -gt 1 ]] && WAIT_SECONDS=120 PAUSE=1.5 || WAIT_SECONDS=30 PAUSE=0.3
STEPS=(controller nodes clients)

is_left_out() {
    [[ " ${LEFT_OUT[*]} " == *" $1 "* ]]
}

# check NAME COMMAND... tries the command until it succeeds, and reports what it printed last if it never does.
check() {
    local said end=$((SECONDS + WAIT_SECONDS))
    ! is_left_out "$1" || return 0
    until said=$("${@:2}" 2>&1); do
        # An exit code of 2 says that waiting will not help.
        if (($? == 2 || SECONDS > end)); then
            echo "failed $STEP $1"
            tail -n 10 <<<"$said" | cut -c -500 | sed 's/^/| /'
            [[ $STEP == start ]] && LEFT_OUT+=("$1") || FAILED=1
            return 1
        fi
        sleep "$PAUSE"
    done
    echo "ok $STEP $1"
}

# submit NAME COMMAND [OPTION...] prints the job's id. The job's output shows that it ran once, and to its end.
submit() {
    printf '%s\n' '#!/bin/sh' "$(<options)" "$2" "echo $1 >>/case/$1.ran" >"$1.sbatch"
    cluster as tester sbatch --parsable --job-name="$1" --output=/dev/null --error=/dev/null --chdir=/case "${@:3}" \
        "$1.sbatch" >"$1.id" || return 2
    cut -d ';' -f 1 "$1.id"
}

# has_state NAME STATE
has_state() {
    local found
    found=$(squeue -h -a -t all -j "$(cut -d ';' -f 1 "$1.id")" -o '%T %r') || return 2
    [[ $found == $2* ]] && return 0
    echo "the $1 job is ${found:-not listed}, and not $2"
    [[ $found == @(PENDING|CONFIGURING|RUNNING|COMPLETING)* && $found != *@(Config|Limit|Invalid|Never)* ]] || return 2
    return 1
}

has_run() {
    has_state "$1" COMPLETED || return
    [[ $(<"$1.ran") == "$1" ]] || { echo "the $1 job did not run exactly once" && return 2; }
}

# A site's rules may refuse a job that asks for nothing. This prints the other choices, for each partition in turn.
partition_choices() {
    local name qos
    for name in $(sinfo -h -a -t idle -o %R | head -n 20); do
        printf '%s\n' "--partition=$name" "--partition=$name --mem=100"
        [[ $(scontrol --all show partition "$name") =~ AllowQos=([^[:space:]]+) && ${BASH_REMATCH[1]} != ALL ]] || continue
        for qos in $(tr , '\n' <<<"${BASH_REMATCH[1]}" | head -n 4); do echo "--partition=$name --qos=$qos"; done
    done
}

# first_job runs a job with the first options that the site accepts, and leaves those in `options`.
first_job() {
    local choice choices end=$((SECONDS + 2 * WAIT_SECONDS))
    mapfile -t choices < <(partition_choices)
    for choice in '' "${choices[@]}" jobs/*; do
        if [[ $choice == jobs/* ]]; then
            [[ -e $choice ]] || continue
            grep -aE '^#SBATCH' "$choice" | grep -avE -- ' (-[aHdW]|--(array|hold|depend|wait|begin))' >options
        else
            ((SECONDS < end)) || continue
            echo "#SBATCH --time=5 $choice" >options
        fi
        submit finished : >/dev/null 2>>refusals || continue
        (check - has_run finished >/dev/null) && return 0
        has_run finished >>refusals 2>&1
        scancel --name=finished
        rm -f finished.ran
    done
    awk '!seen[$0]++' refusals | head -n 10
    return 2
}

queue_jobs() {
    local running
    first_job &&
        running=$(submit running 'until [ -e /case/upgraded ]; do sleep 0.2; done') &&
        submit pending : --dependency="afterany:$running" >/dev/null &&
        submit held : --hold >/dev/null
}

# The controller forgets when each slurmd started, so after its restart that time shows that the node has answered.
nodes_answer() {
    local listing line name status=0 listed=()
    listing=$(scontrol --all --oneliner show node) || return 2
    while read -r line; do
        [[ $line =~ ^NodeName=([^ ]+).*\ State=([^ ]+) ]] || continue
        set -- "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
        [[ $2 != FUTURE* ]] || continue
        listed+=("$1")
        if [[ $2 == *@(DRAIN|DOWN|INVAL|FAIL)* ]]; then
            [[ $line =~ \ Reason=([^[]*) ]] && echo "$1 is $2: ${BASH_REMATCH[1]}" || echo "$1 is $2"
            status=2
        elif [[ $2 == *@('*'|NOT_RESPONDING|UNKNOWN)* || $line == *SlurmdStartTime=None* ]]; then
            echo "$1 does not answer"
            ((status)) || status=1
        fi
    done <<<"$listing"
    [[ -e nodes ]] || echo "${listed[*]}" >nodes
    for name in $(<nodes); do
        [[ " ${listed[*]} " == *" $name "* ]] || { echo "$name is no longer listed" && status=2; }
    done
    return "$status"
}

queue_is_whole() {
    has_state running RUNNING && has_state pending 'PENDING Dependency' && has_state held 'PENDING JobHeld'
}

# history_is_whole RUNNING PENDING takes the states that the running job and the two others should have on record.
history_is_whole() {
    local name id found wanted records
    for name in "finished COMPLETED" "running $1" "pending $2" "held $2"; do
        id=$(cut -d ';' -f 1 "${name% *}.id") wanted=${name#* }
        found=$(sacct -nPX -j "$id" -o State) || return
        [[ $found == "$wanted" ]] || { echo "sacct has the ${name% *} job as ${found:-nothing}, and not $wanted" && return 1; }
    done
    records=$(sacctmgr -nP show associations format=Account,User,Partition) || return
    [[ -e associations ]] || sort <<<"$records" >associations
    sort <<<"$records" | comm -13 - associations | sed 's/^/this association is gone: /' | grep . && return 2
    return 0
}

jobs_end() {
    local status
    has_run running && has_run pending && has_run held && has_run new && return 0
    status=$?
    # A job would wait for ever for a node that has drained.
    is_left_out nodes || nodes_answer >/dev/null || (($? != 2)) || return 2
    return "$status"
}

release_jobs() {
    : >upgraded
    scontrol release "$(cut -d ';' -f 1 held.id)" && submit new : >/dev/null || return 2
}

checks() {
    check nodes nodes_answer
    check queue queue_is_whole
    check history history_is_whole RUNNING PENDING
}

STEP=start
[[ -e /etc/slurm/slurmdbd.conf ]] && scontrol show config | grep -q accounting_storage/slurmdbd &&
    STEPS=(accounting "${STEPS[@]}") || LEFT_OUT=(history)
check jobs queue_jobs && check queue queue_is_whole || LEFT_OUT+=(jobs queue history)
check nodes nodes_answer
check history history_is_whole RUNNING PENDING

for STEP in "${STEPS[@]}"; do
    if said=$(cluster upgrade "$STEP" 2>&1); then
        echo "ok $STEP restart"
    else
        echo "failed $STEP restart"
        echo "| ${said#cluster upgrade "$STEP": }" | sed '2,$s/^/| /'
        FAILED=1
        break
    fi
    checks
    # A later step would only wait for the same thing again.
    [[ -z $FAILED ]] || break
done
if [[ -z $FAILED ]]; then
    STEP=end
    check jobs release_jobs && check jobs jobs_end && check history history_is_whole COMPLETED COMPLETED
    # Only now have a prolog and an epilog run on the new version.
    check nodes nodes_answer
fi
# The cell would otherwise wait for the running job.
: >upgraded
echo 'done'
[[ -z $FAILED ]]
