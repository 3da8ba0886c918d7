# shellcheck shell=sh
# The sandbox's root sources these steps, which all subjects share. They call no coreutils program.

# Unpacks the archive that builds.py may have added, and gives its room on the disk back.
unpack_work() {
    [ -e /run/crossver/work.tar ] || return 0
    tar -xpf /run/crossver/work.tar -C /case && : >/run/crossver/work.tar
}

# Runs `setup`, if there is one, and returns its exit code. Its output goes to reports.
run_setup() {
    [ -e /run/crossver/setup ] || return 0
    if { unpack_work && USER=root LOGNAME=root /bin/sh /run/crossver/start.sh /bin/sh -e /run/crossver/setup; } \
        >/run/crossver/reports/setup.stdout 2>/run/crossver/reports/setup.stderr; then
        : >/run/crossver/reports/setup.passed
    else
        set -- "$?"
        echo "$1" >/run/crossver/reports/setup.failed
        return "$1"
    fi
}

# This comes just before the script. A report that is older, such as one in a checkout, is not the script's.
mark_time() {
    [ -e /run/crossver/checks ] || return 0
    : >/run/crossver/before
    # The clock of a file system moves in steps.
    while : >/run/crossver/now && later=$(find /run/crossver/now -newer /run/crossver/before) && [ -z "$later" ]; do
        :
    done
}

# Packs the files that `checks` names into one report. check_reports.py writes the arguments that find them.
keep_check_reports() (
    [ -e /run/crossver/checks ] || return 0
    # shellcheck source=/dev/null
    . /run/crossver/checks
    cd /case || return
    find "$@" -type f -newer /run/crossver/before -exec tar -cf - {} + \
        >/run/crossver/reports/checks.tar 2>/run/crossver/reports/checks.stderr
)

# become USER [COMMAND...] replaces this shell with the script, or with the command, run as root or as tester.
# tester keeps only the capabilities that KEPT_CAPABILITIES names, in setpriv's syntax.
become() {
    # These are set as a login would set them, because bug reports often use `squeue -u $USER`.
    export USER="$1" LOGNAME="$1"
    # start.sh writes to this report. If it stays empty, what follows failed, and the output is not the script's.
    exec 9>>/run/crossver/reports/started
    if [ "$1" = root ]; then
        shift
        exec /bin/sh /run/crossver/start.sh "$@"
    fi
    shift
    # BusyBox's setpriv cannot change the user, and has no --version. Its nsenter can, without entering anything.
    if setpriv --version >/dev/null 2>&1; then
        exec setpriv --reuid 1000 --regid 1000 --clear-groups \
            ${KEPT_CAPABILITIES:+"--inh-caps=$KEPT_CAPABILITIES" "--ambient-caps=$KEPT_CAPABILITIES"} \
            /bin/sh /run/crossver/start.sh "$@"
    fi
    if busybox nsenter -S 1000 -G 1000 -- /bin/sh -c : >/dev/null 2>&1; then
        exec busybox nsenter -S 1000 -G 1000 -- /bin/sh /run/crossver/start.sh "$@"
    fi
    echo "the image cannot change to tester after setup: add util-linux's setpriv to it, or BusyBox with nsenter" >&2
    exit 1
}
