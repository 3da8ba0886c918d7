# shellcheck shell=bash
# These functions wait until the cluster has settled, so nothing is about to change. They need settings.sh and clock.sh.
: "${STATE:?}"

SETTLE_SECONDS=30
# A requeued job waits for its old credential to expire, which takes two minutes unless AuthInfo says otherwise.
DUE_SECONDS=180

# Sets JOBS and NODES_NOW, with a line for each job and node, and LOOKED if the controller answered.
look() {
    JOBS=$(SLURM_TIME_FORMAT=%s squeue -h -a -S i -o '%i %T %Q %S %r') &&
        NODES_NOW=$(sinfo -h -a -N -o '%N %T') &&
        LOOKED=yes
}

# Succeeds if a node is about to change state. Sets USABLE if any node could take a job.
nodes_are_moving() {
    local line name state timeout IFS=$'\n'
    USABLE=
    for line in $NODES_NOW; do
        name=${line%% *} state=${line#* }
        [[ $state == completing* ]] && return 0
        [[ $state == draining* && $JOBS != *' SUSPENDED '* && $JOBS != *' STOPPED '* ]] && return 0
        case $state in
            down* | drain* | fail* | inval* | future*) ;;
            *'*') ;;
            *) USABLE=yes ;;
        esac
        [[ $state == down* || $state == future* || $state == inval* ]] && continue
        if is_up "$name"; then
            # A node that was resumed counts as not responding until its next ping.
            [[ $state == *'*' || $state == unknown* ]] && return 0
        elif [[ ${DAEMON_ON[$name]} ]]; then
            # A node without a slurmd is about to be marked down only if SlurmdTimeout is shorter than our wait.
            [[ $state == unknown ]] && return 0
            timeout=$(scontrol show config)
            [[ $timeout =~ SlurmdTimeout\ +=\ ([0-9]+) ]] && timeout=${BASH_REMATCH[1]} || timeout=0
            ((timeout > 0 && timeout < SETTLE_SECONDS)) && [[ $state != drain* ]] && return 0
        fi
    done
    return 1
}

# Succeeds if a job is about to change state. Sets PASSES to the number of scheduler passes to wait for, because
# a reason such as Dependency stays on a pending job, though no longer true, until the scheduler looks again.
# Sets DUE if a job will start soon, but too late to wait for.
jobs_are_moving() {
    local line now state priority start reason parked='' IFS=$'\n'
    PASSES=0 QUEUE='' DUE=''
    printf -v now '%(%s)T' -1
    for line in $JOBS; do
        [[ $line =~ ^[^\ ]+\ ([^\ ]+)\ ([^\ ]+)\ ([^\ ]+)\ (.*) ]] || return 0
        state=${BASH_REMATCH[1]} priority=${BASH_REMATCH[2]} start=${BASH_REMATCH[3]} reason=${BASH_REMATCH[4]}
        QUEUE+="${line%% *} $state;"
        case $state in
            SUSPENDED | STOPPED) parked=yes ;;
            REQUEUE_HOLD | SPECIAL_EXIT | RESV_DEL_HOLD) ;;
            PENDING)
                [[ $priority == 0 || -z $USABLE ]] && continue
                case $reason in
                    None) return 0 ;;
                    BeginTime | Reservation)
                        if [[ $start =~ ^[0-9]+$ ]]; then
                            ((start - now < SETTLE_SECONDS)) && return 0
                            ((start - now < DUE_SECONDS)) && DUE=yes
                        fi
                        ((PASSES < 2)) && PASSES=2
                        ;;
                    # Only the backfill scheduler can start it, and that one counts no pass when it has nothing to do.
                    Priority) PASSES=4 ;;
                    *) ((PASSES < 2)) && PASSES=2 ;;
                esac
                ;;
            *) return 0 ;;
        esac
    done
    # A step can still drain its node after the controller has seen its job end.
    [[ -z $parked ]] && is_alive 'slurmstepd*'
}

# Succeeds if slurmdbd lacks a job's latest state, or the controller lacks an association or a QOS that slurmdbd has.
# Sets KNOWN_TO_CONTROLLER, so that a limit which is still on its way there makes two samples differ.
accounting_is_moving() {
    local line IFS=$'\n'
    ((HAS_ACCOUNTING)) || return 1
    is_running slurmdbd || is_alive slurmdbd || return 1
    [[ $(sdiag) =~ DBD\ Agent\ queue\ size:\ +[1-9] ]] && return 0
    # Once the script has ended, nobody reads the records, and a limit can change only a job that is pending.
    [[ $FOR_THE_SCRIPT ]] || ((PASSES)) || return 1
    [[ -z $FOR_THE_SCRIPT ]] || jobs_are_recorded || return 0
    KNOWN_TO_CONTROLLER=$(scontrol --oneliner show assoc_mgr flags=assoc,qos) || return 0
    for line in $(sacctmgr -nP show qos format=Name); do
        [[ $KNOWN_TO_CONTROLLER == *"QOS=$line("* ]] || return 0
    done
    for line in $(sacctmgr -nP show associations cluster="$CLUSTER_NAME" format=ID); do
        [[ $KNOWN_TO_CONTROLLER == *" ID=$line "* ]] || return 0
    done
    return 1
}

jobs_are_recorded() {
    local line listed recorded in_window ids='' IFS=$'\n'
    listed=$(squeue -h -a -t all -o '%A|%T') || return
    [[ -z $listed ]] || grep -qiE '^AccountingStorageEnforce=.*nojobs' "$SLURM_CONF" && return 0
    for line in $listed; do
        ids+=,${line%|*}
    done
    # Without the ids, sacct would leave out a job that never became eligible.
    recorded=$'\n'$(sacct -anPX -j "${ids#,}" -o JobIDRaw,State,NodeList) || return
    for line in $listed; do
        case ${line#*|} in
            # These jobs have not ended, and slurmdbd may have another word for their state.
            PENDING | REQUEUE_HOLD | SPECIAL_EXIT | RESV_DEL_HOLD | SUSPENDED | STOPPED)
                [[ $recorded == *$'\n'"${line%|*}|"* ]]
                ;;
            *) [[ $recorded == *$'\n'"${line%|*}|"[!RP]* || $recorded == *$'\n'"$line"* ]] ;;
        esac || return
    done
    # The script may now call sacct without ids. That lists a job only once its eligible time has arrived too, which
    # takes some versions seconds longer.
    in_window=$'\n'$(sacct -anPX -S now-2days -o JobIDRaw)$'\n'
    for line in $recorded; do
        [[ $line == *'|None assigned' || $in_window == *$'\n'"${line%%|*}"$'\n'* ]] || return 1
    done
}

is_running() {
    local pid
    read -r pid 2>/dev/null <"$STATE/pids/$1" && [[ -e /proc/$pid ]]
}

is_up() {
    [[ ${DAEMON_ON[$1]} ]] && is_running "${DAEMON_ON[$1]}"
}

# is_alive PATTERN matches each process's argv[0], because a daemon that reconfigures execs itself under another name.
is_alive() {
    local path name
    for path in /proc/[0-9]*/cmdline; do
        # shellcheck disable=SC2053
        read -r -d '' name 2>/dev/null <"$path" && [[ ${name##*/} == $1 ]] && return 0
    done
    return 1
}

# A root script may have started another slurmctld in place of ours.
controller_is_alive() {
    is_running slurmctld || is_alive slurmctld
}

count_passes() {
    [[ $(sdiag) =~ Total\ cycles:\ +([0-9]+) ]] && COUNTED=${BASH_REMATCH[1]}
}

# This is called through `poll`. It returns 2 if the controller is not running.
is_settled() {
    # Asking a dead controller would take each command its whole MessageTimeout.
    controller_is_alive || return 2
    if ! look || nodes_are_moving || jobs_are_moving || accounting_is_moving; then
        QUIET=
        return 1
    fi
    # Jobs and nodes take two queries, and a job can start and fail between them, so two samples in a row must agree.
    if [[ $QUIET != "=$QUEUE$NODES_NOW$KNOWN_TO_CONTROLLER" ]]; then
        QUIET="=$QUEUE$NODES_NOW$KNOWN_TO_CONTROLLER" FIRST_PASS=
        return 1
    fi
    ((PASSES == 0)) && return 0
    count_passes || return 1
    ((COUNTED >= ${FIRST_PASS:=$COUNTED} + PASSES))
}

# await_job ID waits until the job has ended or never will. The caller enforces the time limit.
await_job() {
    QUIET=
    until poll "$SETTLE_SECONDS" is_over "$1"; do :; done
}

is_over() {
    LOOKED=
    is_settled
    (($? != 1)) || [[ $LOOKED && $'\n'$JOBS != *$'\n'"$1"[\ _+]* ]]
}

# await_state NODE STATE SECONDS
await_state() {
    poll "$3" is_in_state "$1" "$2"
}

is_in_state() {
    local states
    states=$(sinfo -h -a -N -n "$1" -o %T 2>/dev/null)
    [[ ${states%%$'\n'*} == "$2" ]]
}

settle_for_the_script() {
    FOR_THE_SCRIPT=yes settle "$SETTLE_SECONDS" 2>/dev/null || true
}

# settle [SECONDS] succeeds if the cluster settles within that time.
settle() {
    QUIET=
    poll "${1:-$SETTLE_SECONDS}" is_settled && [[ -z $DUE ]]
}
