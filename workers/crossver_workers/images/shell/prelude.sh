# shellcheck shell=sh
# This is put before each script that runs in an image.
set -eu
umask 022
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C TZ=UTC

has() {
    command -v "$1" >/dev/null 2>&1
}

fail() {
    echo "E: $1" >&2
    exit 1
}

# An image may hold BusyBox without its links.
if has busybox; then
    for tool in chmod chown cksum cp find ln mkdir mv readlink rm stat uname; do
        has "$tool" || eval "$tool() { busybox $tool \"\$@\"; }"
    done
fi
