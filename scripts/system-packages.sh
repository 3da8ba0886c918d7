#!/bin/sh
# Installs the Debian or Ubuntu packages that a job needs and this machine lacks.
# Usage: system-packages.sh python|demo|stack|lint|test
set -eu

missing=''

# need PACKAGE CHECK...: what counts is that the thing is there, wherever it came from.
need() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}

has() {
    for program; do
        if PATH=$PATH:/usr/sbin:/sbin:/snap/bin command -v "$program"; then return 0; fi
    done
    return 1
}

has_font() {
    find /usr/share/fonts -name '*.[ot]tf' | grep -q .
}

for_python() {
    [ -x .venv/bin/pip ] || need python3-venv "${PYTHON:-python3}" -c 'import ensurepip, venv'
}

for_demo() {
    need bubblewrap has bwrap
    need mmdebstrap has mmdebstrap
    need uidmap has newuidmap
    need mount has mount
    need debian-archive-keyring test -e /usr/share/keyrings/debian-archive-keyring.gpg
}

for_stack() {
    need postgresql has initdb /usr/lib/postgresql/*/bin/initdb
    need redis-server has redis-server
}

for_lint() {
    need shellcheck has shellcheck
}

for_test() {
    need git has git
    need dpkg-dev has dpkg-source
    need podman has podman
    need runc has runc
    # Docker's engine, which docker-programs.sh unpacks, needs these and the libraries that podman brings.
    need iproute2 has ip
    need iptables has iptables
    need slirp4netns has slirp4netns
    need qemu-system-x86 has qemu-system-x86_64
    need bindfs has bindfs
    need gcc has gcc
    need libc6-dev test -e /usr/include/stdlib.h
    need openssl has openssl
    need skopeo has skopeo
    need systemd has systemd-analyze
    need postgresql-client has pg_dump
    need fonts-dejavu-core has_font
    if grep -Eqs '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
        need chromium-browser has chromium chromium-browser
    else
        need chromium has chromium chromium-browser
    fi
}

job=${1:-}
case $job in
python) for_python ;;
demo) for_python && for_demo ;;
stack) for_python && for_demo && for_stack ;;
lint) for_python && for_lint ;;
test) for_python && for_demo && for_stack && for_lint && for_test ;;
*)
    echo "usage: $0 python|demo|stack|lint|test" >&2
    exit 2
    ;;
esac

# An engine pulls Debian's images and runs the cells, so with one the demo needs only Python.
give_up() {
    echo "$1" >&2
    [ "$job" = demo ] && engine=$(has podman docker) || exit 1
    case $missing in *python3-venv*) exit 1 ;; esac
    echo "Going on without them, with $engine" >&2
    exit 0
}

install_missing() {
    has apt-get >/dev/null || give_up "This machine has no apt-get. Install what Debian calls:$missing"
    if [ "$(id -u)" = 0 ]; then
        echo "Installing system packages:$missing" >&2
        set --
    elif has sudo >/dev/null; then
        echo "Installing system packages with sudo:$missing" >&2
        set -- sudo
    else
        give_up "This machine has no sudo. As root, run: apt-get install$missing"
    fi

    # One unreachable repository fails the update, though the others may have all that is wanted.
    "$@" apt-get update -qq || echo 'apt-get update failed; trying with the package lists as they are' >&2
    # A machine that has just booted may still be upgrading itself.
    # shellcheck disable=SC2086
    "$@" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 $missing || give_up "These could not be installed:$missing"
}

[ -z "$missing" ] || install_missing
[ "$job" != test ] || exec "$(dirname "$0")/docker-programs.sh"
