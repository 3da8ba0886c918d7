# shellcheck shell=bash
# This runs a Slurm cell as the sandbox's root: setup, boot, the script, settling, and reading the final state.
# Only the script writes to standard output and error. Everything else goes to the reports that reports.py describes.

fault() {
    echo "$1" >"$REPORTS/fault"
    exit 1
}

# shellcheck source=/dev/null
{
    . /run/crossver/slurm/settings.sh
    . "$STEPS"
    exec 3>&1 4>&2 >>"$REPORTS/supervisor" 2>&1
    mkdir -p "$LOGS" "$SPOOL/ctl" "${MUNGE_SOCKET%/*}" "$STATE"/{pids,answers} || fault 'cannot make its folders'
    mkfifo -m 666 "$STATE/never" "$STATE/requests" || fault 'cannot make its pipes'
    ln -s /bin/sleep "$STATE/pause"
    . "$STATE/clock.sh"
    . "$STATE/quirks.sh"
    . "$STATE/settling.sh"
    . "$STATE/network.sh"
    . "$STATE/probes.sh"
    . "$STATE/daemons.sh"
    . "$STATE/roots.sh"
    . "$STATE/cgroups.sh"
    . "$STATE/upgrades.sh"
    . "$STATE/users.sh"
    . "$STATE/requests.sh"
    . "$STATE/watching.sh"
}

# The cell's standard output and error are saved on descriptors 3 and 4.
as_user() (
    exec 2>&4 3>&- 4>&- {NEVER}>&-
    # shellcheck disable=SC2163
    ((${#SCRIPT_ENVIRONMENT[@]} == 0)) || export "${SCRIPT_ENVIRONMENT[@]}"
    root_of clients
    [[ -z $ROOT ]] || exec unshare --root="$ROOT" --wd="$PWD" /bin/bash "$STATE/enter.sh" become_user "$@"
    become_user "$@"
)

# Submits the script, and returns when its job has ended or never will.
submit() {
    local job
    as_user sbatch --parsable --output="$STATE/job/%A_%7a.out" --error="$STATE/job/%A_%7a.err" "$STATE/batch" \
        >"$REPORTS/submitted" || return
    read -r job <"$REPORTS/submitted"
    only_watch
    await_job "$job"
}

run_script() {
    local script watchdog status
    if [[ -e $STATE/batch ]]; then
        submit &
    else
        as_user >&3 &
    fi
    script=$!
    {
        wait_out "$TIMEOUT"
        : >"$REPORTS/timed-out"
        kill -KILL -- "-$script"
    } &
    watchdog=$!
    # wait also returns when the script is stopped. wait -f would not, but it loops inside bash with no way out.
    while wait "$script" 2>/dev/null; status=$?; ((status > 128)) && [[ -e /proc/$script ]]; do
        pause 100
    done
    echo "$status" >"$REPORTS/exit"
    kill -KILL -- "-$watchdog"
    wait "$watchdog" 2>/dev/null
    # An interactive shell has no recorded outcome, so its user need not wait for the cluster to settle.
    [[ ! -e /run/crossver/console ]] || exit 0
}

pass_on_job_output() {
    local file
    for file in "$STATE"/job/*.out; do [[ -f $file ]] && cat "$file" >&3; done
    for file in "$STATE"/job/*.err; do [[ -f $file ]] && cat "$file" >&4; done
}

read_cluster() {
    controller_is_alive || return
    scontrol --all show node >"$REPORTS/nodes" &
    sinfo -h -a -N -o '%N %T' >"$REPORTS/states" || return
    scontrol --all show job | grep -aE '^(JobId=|   (JobState|Requeue)=)' >"$REPORTS/jobs"
    ((PIPESTATUS[0] == 0 && PIPESTATUS[1] < 2)) && wait "$!" && : >"$REPORTS/read"
}

keep_logs() {
    tail -v -c "$LOG_BYTES" "$LOGS"/slurm*.log >"$REPORTS/logs"
    # A daemon reads its settings before it opens its log.
    grep -ahiE 'defunct|deprecated|obsolete|ignor|no longer' "$STATE"/slurm*.err >"$REPORTS/settings"
}

apply_early_quirks
eval "$PREPARATION" || fault 'cannot make the users or the devices'
((IS_MIXED)) && make_roots
(exec 3>&- 4>&- {NEVER}>&- && if ((IS_MIXED)); then run_shared_setup; else run_setup; fi) || exit
if ((HAS_CGROUPS)); then mount_cgroups; elif ((IS_MIXED)); then adapt_cgroup_conf; fi
# Job control gives each daemon and the script a process group, and keeps them from ignoring SIGINT.
set -m
while read -r key value _; do
    [[ $key == MemTotal: ]] && echo $((value / 1024)) >"$REPORTS/memory"
done </proc/meminfo

apply_quirks
allow_for_emulation
boot
result=$?
if ((result)); then
    ((result == 2)) && ending=ended || ending=silent
    echo "$FAILED $ending" >"$REPORTS/failed"
    tail -c "$LOG_BYTES" "$STATE/$FAILED.err" >"$REPORTS/failure"
    keep_logs
    exit 0
fi
[[ ! -e /run/crossver/checkpoint ]] || /run/crossver/checkpoint || fault 'cannot get the script'
[[ ! -e $STATE/batch ]] || mkdir -m 1777 "$STATE/job" || fault 'cannot make its folders'
serve_requests &
: >"$REPORTS/booted"

start_watching
mark_time
run_script
only_watch
# What made the script overrun is likely to keep the cluster busy too.
if [[ -e $REPORTS/timed-out ]]; then settle 3; else settle; fi && : >"$REPORTS/settled"
stop_watching
read_cluster
pass_on_job_output
keep_check_reports
keep_logs
