#!/bin/sh
# This is the guest's first process. The snapshot is taken while it waits for a cell, so all that cells share comes first.
set -e
export PATH=/bin
HERE=/run/crossver/vm REPORTS=/run/crossver/reports

say() {
    printf '\001%s %s\n' "$token" "$*"
}

# port NUMBER prints the device of one of the ports that qemu.py lists.
port() {
    echo "/dev/vport0p$1"
}

boot() {
    /bin/busybox --install /bin
    mkdir -p /proc /sys /dev /sbin /disk /root /lower
    ln -s /bin/busybox /sbin/modprobe
    mount -t proc proc /proc
    mount -t sysfs sysfs /sys
    mount -t devtmpfs -o nosuid,mode=755 dev /dev
    # The cell's disks and its source of randomness stay untouched until the snapshot has been restored.
    modprobe virtio
    echo 0 >/sys/bus/virtio/drivers_autoprobe
    while read -r module; do modprobe "$module"; done </boot-modules
    for device in 0 1; do echo "virtio$device" >/sys/bus/virtio/drivers_probe; done
    mount -t erofs -o ro /dev/vda /lib/modules
    modprobe -a virtio_net overlay squashfs loop fuse veth bridge
    ip link set lo up
    mkdir /dev/pts /dev/shm
    mount -t devpts -o nosuid,noexec,ptmxmode=666,mode=620,gid=5 devpts /dev/pts
    mount -t tmpfs -o mode=755,size=1m cgroup /sys/fs/cgroup
    ln -s /proc/self/fd /dev/fd
    ln -s /proc/self/fd/0 /dev/stdin
    ln -s /proc/self/fd/1 /dev/stdout
    ln -s /proc/self/fd/2 /dev/stderr
    chmod 666 /dev/fuse
    mkfifo -m 666 /stdout /stderr /shown /errors /never
    echo -1000 >/proc/self/oom_score_adj
    until [ -e "$(port 7)" ] && [ -e /dev/hvc0 ]; do usleep 10000; done
    exec 3<>"$(port 1)" 4<>/stdout 8<>/stderr
    dd bs=64k if=/stdout of="$(port 2)" &
    dd bs=64k if=/stderr of="$(port 3)" &
}

# overlay NUMBER DEVICE PLACE mounts a private, writable view of an image.
overlay() {
    mkdir -p "/lower/$1" "/disk/upper$1" "/disk/work$1" "$3"
    mount -t erofs -o ro "$2" "/lower/$1"
    mount -t overlay -o "lowerdir=/lower/$1,upperdir=/disk/upper$1,workdir=/disk/work$1" overlay "$3"
}

mount_cell() {
    mount -t tmpfs -o "mode=755,size=$DISK,nr_inodes=$INODES" tmpfs /disk
    overlay 0 /dev/vdc /root
    number=0
    for device in /dev/vd[d-z]; do
        [ ! -e "$device" ] || overlay $((number += 1)) "$device" "/root/.crossver/$number"
    done
    mkdir -m 1777 /disk/tmp /disk/shm
    mkdir -p /disk/case /root/case /root/tmp /root/dev /root/proc /root/sys "/root$REPORTS" "/root$HERE"
    mount --bind /disk/case /root/case
    mount --bind /disk/tmp /root/tmp
    mount --bind /disk/shm /dev/shm
    mount -t tmpfs -o mode=755,size=64m,nr_inodes=1024 tmpfs "/root$REPORTS"
    mount --bind /bin "/root$HERE"
    mount --rbind /dev /root/dev
    mount --rbind /sys /root/sys
    # From inside, a link in the image leads where it would for the cell.
    chroot /root "$HERE/tar" -x --numeric-owner -f /dev/vdb
}

# This does not wait for the cell's processes, because one that is stuck in the kernel would never end.
finish() {
    set +e
    echo 1000000 >/proc/sys/kernel/threads-max
    read -r cell </cell.pid && kill -9 "$cell"
    say end >&4
    say end >&8
    # These are the copiers of a console's output.
    wait
    cd "/root$REPORTS" || exit
    {
        say begin
        find . -maxdepth 1 -type f -size "+${OUTPUT}c" -exec truncate -s $((OUTPUT + 1)) {} +
        tar -c .
        say end
    } >"$(port 4)"
}

boot
echo booted >&3
# crossver sends one line, which sets the variables in capitals, and the token.
token='' DISK='' INODES='' CONSOLE='' OUTPUT='' NOW='' NAME='' PROCESSES='' WATCHER=''
until read -r settings <&3; do usleep 1000; done
eval "$settings"
export token CONSOLE SIZE
for device in /sys/bus/virtio/devices/*; do
    [ -e "$device/driver" ] || echo "${device##*/}" >/sys/bus/virtio/drivers_probe
done
date -s "@$NOW" >/dev/null
echo "$NAME" >/proc/sys/kernel/hostname
mount_cell
read -r _ _ _ tasks _ </proc/loadavg
# Only this cap holds for root without a cgroup, and the controllers are the cell's to mount. Two tasks are the watcher.
tasks=$((${tasks#*/} + 2))
{
    read -r pid _ </proc/self/stat
    renice -n -20 -p "$pid"
    if [ "$CONSOLE" = pipes ]; then
        dd bs=64k if=/shown of="$(port 6)" &
        dd bs=64k if=/errors of="$(port 7)" &
    fi
    # shellcheck disable=SC2086
    awk -v "token=$token" -v "own_tasks=$tasks" $WATCHER -f /watcher.awk <&3 >&3 || :
    finish
} &
echo $((tasks + PROCESSES)) >/proc/sys/kernel/threads-max
# A reboot in the cell ends its first process, which then cannot tell the status itself.
unshare --mount --pid --fork sh /bin/cell.sh || say exited "$?" >&3
read -r _ <>/never
