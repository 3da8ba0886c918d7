#!/bin/sh
# This is the first process in the cell's PID and mount namespaces, so the cell can signal nothing else in the guest.
# Descriptor 3 is crossver's port, and 4 and 8 are the command's output and errors.
: "${token:?}"
HERE=/run/crossver/vm

say() {
    printf '\001%s %s\n' "$token" "$*"
}

if [ "$#" -eq 0 ]; then
    set -e
    read -r pid _ </proc/self/stat
    echo "$pid" >/cell.pid
    exec 9<>/never
    case ${CONSOLE:-} in
    terminal)
        chown 1000:1000 /dev/hvc0
        exec 5<>/dev/hvc0 6>&5 7>&5
        # shellcheck disable=SC2086
        stty iutf8 ${SIZE:?} <&5
        ;;
    pipes) exec 5</dev/vport0p5 6>/shown 7>/errors ;;
    esac
    cd /root
    mount -t proc -o nosuid,nodev,noexec proc proc
    # After a mere chroot, the kernel would refuse the user namespaces that container plugins make.
    mount --move . /
    exec chroot . "$HERE/sh" "$HERE/cell.sh" inside
fi

# find_program NAME PATH sets `program`, since BusyBox would prefer its own program of that name.
find_program() {
    case $1 in */*) program=$1 ;; *)
        IFS=:
        for folder in $2; do
            program=$folder/$1
            [ ! -x "$program" ] || break
        done
        unset IFS
        ;;
    esac
    [ -f "$program" ] && [ -x "$program" ]
}

# spec.sh finds the program, and defines `start`.
# shellcheck source=/dev/null
. /run/crossver/spec.sh || { say absent >&3 && read -r _ <&9; }
say begin >&4
say begin >&8
say begin >&3
: | (
    echo 0 >/proc/self/oom_score_adj
    # This lets the input be reopened after a change of user.
    chmod 666 /proc/self/fd/0
    cd /case && start >/proc/self/fd/4 2>/proc/self/fd/8 3>&- 4>&- 8>&- 9>&-
)
status=$?
# What the command left behind must print no more, but still counts in the watcher's last look.
kill -STOP -1 2>/dev/null
say exited "$status" >&3
read -r _ <&9
