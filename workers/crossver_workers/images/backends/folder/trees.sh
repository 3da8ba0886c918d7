#!/bin/sh
# These functions work on a build's trees, which are folders in the current directory. They run as the range's root,
# with the host's tools.
# Usage: trees.sh FUNCTION [ARGUMENT...]
# TREE.shared says that the files of TREE are hard links to those of another.
set -eu

unpack() {
    mkdir root
    tar --extract --file="$1" --directory=root --numeric-owner --same-owner --same-permissions
    chmod 755 root
}

pack() {
    own_files root
    tar --create --file="$1" --directory=root --numeric-owner .
    find root -xdev -delete
}

# send FILE writes the current directory, which is a published root, as a tar.
# tar ends with 1 if a file's status changed meanwhile, as it does when another build makes a hard link to the file.
send() {
    tar --create --file="$1" --numeric-owner --sort=name --atime-preserve=system . || [ $? = 1 ]
}

# adopt FROM INTO takes two descriptors, because a hard link cannot cross mounts and no path here leads to the base.
adopt() {
    cp -al "/proc/self/fd/$1/." "/proc/self/fd/$2/root"
    : >root.shared
}

branch() {
    cp -al "$1" "$2"
    : >"$1.shared"
    : >"$2.shared"
}

finish() {
    rm -f ./*.shared
    # On the host, setuid and setgid files would give any user the ids that own every image.
    find "$@" -xdev -type f -perm /6000 -exec chmod ug-s {} +
    sync --file-system .
}

# Makes the tree the same whichever host built it. A link in it would lead out of it from here, so none is followed.
own_files() {
    [ ! -L "$1/etc" ] || { echo "E: the image's /etc is a link; make it a folder" && exit 1; }
    for folder in dev etc proc; do
        if [ -L "$1/$folder" ] || [ ! -d "$1/$folder" ]; then
            rm -f "${1:?}/$folder"
            mkdir "$1/$folder"
        fi
    done
    rm -rf "$1/etc/resolv.conf" "$1/etc/hostname" "$1/etc/hosts"
    : >"$1/etc/resolv.conf"
    echo sandbox >"$1/etc/hostname"
    printf '127.0.0.1 localhost\n::1 localhost\n' >"$1/etc/hosts"
}

# step TREE network|none writes|names FOLDER PLACE COMMAND... mounts FOLDER at PLACE, unless it is "", and runs COMMAND.
step() {
    tree=$1 network=$2 does=$3 mounted=$4 place=$5 view=$1
    shift 5
    own_files "$tree"
    rm -rf "${tree:?}$place"
    [ -z "$mounted" ] || mkdir "$tree$place"
    [ "$network" = none ] || for file in /etc/resolv.conf /etc/hosts; do
        [ ! -r "$file" ] || cat "$file" >"$tree$file"
    done
    [ "$does" = names ] || [ ! -e "$tree.shared" ] || protect
    if [ "$network" = none ]; then apart=--net; else apart=; fi

    # The step's mounts and processes end with it.
    # shellcheck disable=SC2016
    unshare --mount --pid --fork $apart sh -ec '
        mount -t proc proc "$1/proc"
        mount -t tmpfs -o mode=755 tmpfs "$1/dev"
        for device in null zero full random urandom tty; do
            : >"$1/dev/$device"
            mount --bind "/dev/$device" "$1/dev/$device"
        done
        mkdir -m 1777 "$1/dev/shm"
        ln -s /proc/self/fd "$1/dev/fd"
        ln -s fd/0 "$1/dev/stdin" && ln -s fd/1 "$1/dev/stdout" && ln -s fd/2 "$1/dev/stderr"
        [ -z "$2" ] || mount --bind "$2" "$1$3"
        root=$1 && shift 3 && exec chroot "$root" "$@"' sh "$view" "$mounted" "$place" "$@"

    [ "$view" = "$tree" ] || take_changes
    rm -rf "${tree:?}$place"
    own_files "$tree"
}

# Keeps programs from writing to shared files. It uses an overlay, or a full copy if the file system allows none.
protect() {
    mkdir overlay overlay/upper overlay/work overlay/view
    if mount -t overlay -o "lowerdir=$tree,upperdir=overlay/upper,workdir=overlay/work,userxattr" \
        overlay overlay/view 2>/dev/null; then
        view=overlay/view
    else
        cp -a --reflink=auto "$tree" overlay/copy
        rm -rf "$tree" "$tree.shared"
        mv overlay/copy "$tree"
        rm -rf overlay
    fi
}

# Comparing the names finds what was removed, however the overlay noted that.
take_changes() {
    find "$tree" -mindepth 1 -fprintf overlay/before '%y%P\0'
    find "$view" -mindepth 1 -fprintf overlay/after '%y%P\0'
    umount "$view"
    sort -z -o overlay/before overlay/before
    sort -z -o overlay/after overlay/after
    comm -z -23 overlay/before overlay/after >overlay/gone
    cut -z -c 2- overlay/gone | (cd "$tree" && xargs -0 -r rm -rf --)
    find overlay/upper -type c -delete
    cp -al --no-preserve=xattr --remove-destination overlay/upper/. "$tree"
    rm -rf overlay
}

export LC_ALL=C
"$@"
