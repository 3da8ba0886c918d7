#!/bin/bash
# This has one version's daemons judge a site's settings, twice over:
# - They read the files as the site wrote them, and are stopped before they would need the site's hosts or hardware.
# - They start on the files as a cell runs them.
# A daemon may stop at the first fatal setting without naming it, so settings are taken out until it starts. Each is then
# put back alone, and is called fatal only if the daemon stops again. In these files a tab separates a line's settings.
set -m
# shellcheck source=/dev/null
. judged/site.sh

# A virtual machine says how many times slower it computes, if its CPUs are emulated.
[[ -e /run/crossver/slowdown ]] && SLOWDOWN=$(</run/crossver/slowdown) || SLOWDOWN=1
START_SECONDS=$((SLOWDOWN > 1 ? 120 : 30)) SEARCH_SECONDS=$((100 * SLOWDOWN))
# A daemon opens its log once it has read its settings. It cannot open this one, and says so.
NO_LOG=/nonexistent/settings-are-read
# Every first start says these things, or says them by chance.
ROUTINE='state (save )?file|Unexpected missing socket|mpi/pmix|High latency for .* gettimeofday'
# shellcheck disable=SC2016
AS_THE_NODE='hostname "${0//_/-}" && exec slurmd -D -N "$0" -d "$(type -P slurmstepd)"'

stop() {
    kill -KILL -- "-$1" 2>/dev/null
    wait "$1" 2>/dev/null
}

# await TEXT PID returns 0 once the daemon has said this, 1 if it exits first, and 2 if time runs out.
await() {
    local end=$((SECONDS + START_SECONDS)) alive
    while ((SECONDS < end)); do
        [[ -e /proc/$2 ]] && alive=1 || alive=0
        [[ $(<output) == *"$1"* ]] && return 0
        ((alive)) || return 1
        sleep 0.05
    done
    return 2
}

# The controller loads some plugins after it has begun to listen, so it has started only once it answers.
answers() {
    local question status
    (until squeue; do sleep 0.05; done &>/dev/null && echo 'it answers' >>output) &
    question=$!
    await 'it answers' "$1"
    status=$?
    stop "$question"
    return "$status"
}

install_files() {
    local name
    rm -rf /etc/slurm/* /var/spool/slurm/ctl/*
    cp -R "judged/$STAGE/." /etc/slurm/
    for name in "${CONFS[@]}"; do
        [[ -e /etc/slurm/$name ]] || continue
        NAME=$name awk -F '\t' -v OFS='\t' '
            FILENAME == "taken-out" { out[$0]; next }
            { for (i = 1; i <= NF; i++) if ((ENVIRON["NAME"] FS $i) in out) $i = "" } 1
        ' taken-out "judged/$STAGE/$name" >"/etc/slurm/$name"
        chmod 600 "/etc/slurm/$name"
    done
    # These are what this version needs in any cell.
    [[ ! -e own/cgroup.conf || $HAS_CGROUPS ]] || cat own/cgroup.conf >>/etc/slurm/cgroup.conf
    grep -E '^(Auth|Cred)Type=' own/slurm.conf >>/etc/slurm/slurm.conf
    echo "$RESTORED" >>/etc/slurm/slurm.conf
}

# try starts the daemon without the settings in OUT. It returns as `await` does, and leaves its complaints in `said`.
try() {
    local pid status
    printf '%s\n' "${OUT[@]}" >taken-out
    install_files
    : >output
    case $STAGE:$DAEMON in
        written:slurmctld) exec slurmctld -D -L "$NO_LOG" ;;
        *:slurmd) HWLOC_SYNTHETIC=${HARDWARE_OF[$NODE]} exec unshare --uts bash -c "$AS_THE_NODE" "$NODE" ;;
        *) exec "$DAEMON" -D ;;
    esac >>output 2>&1 &
    pid=$!
    case $STAGE:$DAEMON in
        written:*) await "$NO_LOG" "$pid" ;;
        *:slurmd) await 'slurmd started on' "$pid" ;;
        *) await 'Running as primary' "$pid" && answers "$pid" ;;
    esac
    status=$?
    stop "$pid"
    sed -E "\#$NO_LOG|slurmd started on|^it answers#,\$d; s/^\[[0-9T:.+-]*\] *//; s/^slurm[a-z]*: //; s/\t/ /g" output |
        grep -aiE 'error|fatal|warning|defunct|deprecated|obsolete|ignor|no longer' |
        grep -avE "$ROUTINE" | cut -c -500 | awk '!seen[$0]++' | tail -n 200 >said
    return "$status"
}

# suspects [all] lists settings as `FILE<tab>SETTING`. Those that the daemon named last come first.
suspects() (
    cd "judged/$STAGE" || exit
    for name in "${CONFS[@]}"; do [[ -e $name ]] && names+=("./$name"); done
    awk -F '\t' -v all="$1" '
        FILENAME == "../../said" {
            if (match($0, /\/etc\/slurm\/[^ ]+ line [0-9]+/)) places[substr($0, RSTART + 11, RLENGTH - 11)] = FNR
            count = split(tolower($0), words, /[^a-z0-9_\/]+/)
            for (i = 1; i <= count; i++) named[words[i]] = FNR
            next
        }
        {
            file = substr(FILENAME, 3)
            for (i = 1; i <= NF; i++) {
                count = split(tolower($i), words, /[^a-z0-9_\/]+/)
                # Without one of these the rest would fail for another reason.
                if (words[1] ~ /^(nodename|partitionname|clustername|slurmctldhost|controlmachine|include|name)$/) continue
                rank = words[1] in named ? 2 * named[words[1]] : 0
                for (w = 2; w <= count; w++)
                    if (words[w] ~ /^[a-z].*[_\/]|^[a-z][a-z0-9][a-z0-9][a-z0-9][a-z0-9][a-z0-9][a-z0-9][a-z0-9]/ && words[w] in named)
                        rank += named[words[w]]
                if ((file " line " FNR) in places) rank = rank || $i !~ /=/ ? rank + 1000 : 0
                if (rank || all) print rank FS file FS $i
            }
        }' ../../said "${names[@]}" | sort -s -k1,1nr | cut -f 2- | awk '!seen[$0]++' | grep -avxFf ../../taken-out
)

# take_out takes out a setting that the daemon complained of, or else any whose absence lets it start.
take_out() {
    local suspect before=("${OUT[@]}") complaints all
    complaints=$(<said)
    mapfile -t all < <(suspects all)
    while IFS= read -r suspect; do
        ((SECONDS < DEADLINE)) || break
        OUT=("${before[@]}" "$suspect")
        try </dev/null
        STATUS=$?
        ((STATUS)) && ! grep -qavxFf said <<<"$complaints" || return 0
    done < <(suspects | head -n 20)
    for suspect in "${all[@]:0:300}"; do
        ((SECONDS < DEADLINE)) || break
        OUT=("${before[@]}" "$suspect")
        try && STATUS=0 && return
    done
    OUT=("${before[@]}") STATUS=1
    echo "$complaints" >said
    return 1
}

# put_back INDEX keeps that setting out if the daemon stops on it, and reports it as fatal.
put_back() {
    local setting=${OUT[$1]} status
    unset "OUT[$1]"
    try
    status=$?
    # If the daemon does not start either way, the setting is fatal only if it stops the daemon sooner.
    if ((status == 0)) || { ((STATUS)) && [[ $(tail -n 1 said) == "$(tail -n 1 baseline)" ]]; }; then
        STATUS=$status
        cp said baseline
        return
    fi
    OUT[$1]=$setting
    ((status == 1)) && echo "fatal $STAGE $DAEMON $setting" || echo "silent $STAGE $DAEMON"
    grep -avxFf baseline said | tail -n 10 | sed 's/^/| /'
}

# judge STAGE DAEMON reports each fatal setting, and then how the daemon fared without them, with what it said.
judge() {
    local index first=${#OUT[@]} endings=(started stopped silent)
    STAGE=$1 DAEMON=$2 DEADLINE=$((SECONDS + SEARCH_SECONDS))
    try
    STATUS=$?
    while ((STATUS == 1)) && take_out; do :; done
    cp said baseline
    for index in "${!OUT[@]}"; do
        ((index < first)) || put_back "$index"
    done
    OUT=("${OUT[@]}")
    echo "${endings[STATUS]} $STAGE $DAEMON"
    sed 's/^/| /' baseline
    return "$STATUS"
}

# A daemon loads its plugins only after it has read its settings, so neither stage would miss one that the cell replaces.
# This reports each that is here as found. Any other is put back, and is reported as missing if a daemon stops for it.
judge_replaced_plugins() {
    local plugin name RESTORED NODE=$STARTED_NODE
    STAGE=adapted
    for plugin in "${REPLACED_PLUGINS[@]}"; do
        name=${plugin#*=} RESTORED=${plugin#*$'\t'}
        compgen -G "$PLUGIN_FOLDER/*${name//\//_}.so" >/dev/null && echo "found $STAGE slurmctld $plugin" && continue
        for DAEMON in "${STARTED[@]}"; do
            try
            (($? == 1)) || continue
            grep -aF "$name" said >named || continue
            echo "missing $STAGE $DAEMON $plugin"
            { tail -n 3 named && tail -n 1 said; } | awk '!seen[$0]++' | sed 's/^/| /'
            break
        done
    done
}

prepare() {
    local name id=30000
    cp -R /etc/slurm own
    PLUGIN_FOLDER=$(scontrol show config | sed -n 's/^PluginDir *= //p')
    for name in "${UNIX_GROUPS[@]}"; do echo "$name:x:$((id++)):tester" >>/etc/group; done
    for name in "${HOSTS[@]}"; do echo "192.0.2.1 $name" >>/etc/hosts; done
    # With a scope of its own, a node's slurmd does not ask systemd for one.
    (cd /sys/fs/cgroup/system.slice && mkdir -p "${HOSTS[@]/%/_slurmstepd.scope}") 2>/dev/null
    for name in "${FOLDERS[@]}"; do mkdir -p "$name"; done
    for name in "${DEVICES[@]}"; do [[ -e $name ]] || { mkdir -p "${name%/*}" && ln -s /dev/null "$name"; }; done
    [[ -z $QOS ]] || sacctmgr --immediate add qos "Name=$QOS" >/dev/null
    kill -KILL "$(</run/slurmctld.pid)"
}

prepare
OUT=('')
if judge adapted slurmctld; then
    STARTED=(slurmctld)
    for NODE in "${HOSTS[@]}"; do
        [[ ${HARDWARE_OF[$NODE]} ]] || continue
        judge adapted slurmd || break
        STARTED=(slurmctld slurmd) STARTED_NODE=$NODE
    done
fi
judge_replaced_plugins
OUT=('')
judge written slurmctld
# slurmdbd comes last, because it ends the cell's own slurmdbd, which slurmctld needs.
[[ ! -e judged/written/slurmdbd.conf ]] || judge written slurmdbd
echo 'done'
