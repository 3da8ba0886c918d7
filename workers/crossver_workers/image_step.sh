#!/bin/sh
# image_step.sh PLACE COMMAND... runs in a virtual machine's BusyBox. It runs a build's step on an overlay of the image.
# /tmp/lent.tar, if it exists, is unpacked at PLACE. /tmp/hosts exists if the step has the network.
# It prints the names in each folder that changed, each ended by a NUL, then one more NUL, and then a tar of the changes.
set -eu

place=$1
shift
cd /tmp
mkdir lower upper work view lent
mount -t erofs -o ro /dev/vdc lower
# With either feature, which a kernel may have by default, the upper folder would lack part of what has changed.
mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,redirect_dir=off,metacopy=off overlay view
mkdir -p view/dev view/proc
if [ -e lent.tar ]; then
    tar -x -o -f lent.tar -C lent
    rm lent.tar
    mkdir "view$place"
fi

# The step's mounts and processes end with it.
# shellcheck disable=SC2016
unshare --mount --pid --fork sh -ec '
    mount -t proc proc view/proc
    mount --rbind /dev view/dev
    [ ! -d "view$0" ] || mount --bind lent "view$0"
    if [ -e hosts ]; then
        # These are the addresses that QEMU gives out.
        ip address add 10.0.2.15/24 dev eth0
        ip link set eth0 up
        ip route add default via 10.0.2.2
        echo "nameserver 10.0.2.3" >resolv.conf
        for file in hosts resolv.conf; do mount --bind "$file" "view/etc/$file"; done
    fi
    exec chroot view "$@"' "$place" "$@" >&2
[ ! -d "view$place" ] || rmdir "view$place"

# Comparing the names finds what was removed, however the overlay noted that.
printf '.\0'
# shellcheck disable=SC2016
(cd upper && find . -type d -print0) | (cd view && xargs -0 sh -c 'find "$@" -mindepth 1 -maxdepth 1 -print0' sh)
printf '\0'
tar -c --numeric-owner -C upper . 2>/dev/null
