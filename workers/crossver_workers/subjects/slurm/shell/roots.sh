# shellcheck shell=bash
# These functions run the parts of a mixed cluster on their own versions. They need settings.sh.
#
# Each other version gets a root folder that holds its own image's software, and shares all else with the cell's root.
# So a job on an old node has only the old libraries, and yet all hosts still share one file system.
# $STATE/roots/NAME holds the root of a daemon, or of `clients`. It is absent or empty for the cell's own.
: "${STATE:?}" "${OTHER_ROOTS:?}"

SHARED='@(case|dev|etc|home|media|mnt|proc|root|run|srv|sys|tmp|var)'
# These belong to an image's software, although they lie in shared folders.
OWN_FOLDERS=(/etc/alternatives /etc/crossver /var/lib/crossver /var/lib/dpkg)
# A file that differs by version is a link into this folder. A mount on the file itself would make `sed -i` fail.
OWN_FILES=/var/lib/crossver

root_of() {
    ROOT=
    [[ ! -e $STATE/roots/$1 ]] || read -r ROOT <"$STATE/roots/$1"
    return 0
}

# in_root_of NAME COMMAND... runs a program, or a function that enter.sh has, on the version of that daemon.
in_root_of() {
    root_of "$1"
    shift
    if [[ $ROOT ]]; then in_root "$ROOT" "$@"; else "$@"; fi
}

in_root() {
    unshare --root="$1" --wd="$PWD" /bin/bash "$STATE/enter.sh" "${@:2}"
}

# The cluster is read with its daemons' own commands, because they may refuse those of another version.
use_own_commands() {
    local name
    for name in sinfo squeue scontrol sdiag; do
        eval "$name() { in_root_of slurmctld command $name \"\$@\"; }"
    done
    for name in sacct sacctmgr; do
        eval "$name() { in_root_of slurmdbd command $name \"\$@\"; }"
    done
}

# This runs before `setup`. The clients have a root to themselves, because an upgrade changes its software in place.
make_roots() {
    local number name root
    for name in mount find; do
        type -P "$name" >/dev/null || fault "mixed versions need $name in the image; add it to the source's packages"
    done
    : >"$STATE/image-variables"
    [[ ! -e /etc/crossver/environment ]] ||
        sed -n 's/^export \([A-Za-z0-9_]*\)=.*/\1/p' /etc/crossver/environment >"$STATE/image-variables"
    mkdir -p "$STATE/roots" "${OWN_FOLDERS[@]}"
    make_own /etc/ld.so.cache
    for name in "${!IMAGE_OF[@]}"; do
        number=${IMAGE_OF[$name]}
        [[ $name == clients ]] && root=$OTHER_ROOTS/for-clients || root=$OTHER_ROOTS/for-$number
        echo "$root" >"$STATE/roots/$name"
        [[ -e $root ]] && continue
        make_root "$OTHER_ROOTS/$number" "$root" || fault "cannot mount the image of Slurm ${VERSION_OF[$number]}"
        [[ $(in_root "$root" slurmctld -V) == *" ${VERSION_OF[$number]}"* ]] ||
            fault "Slurm ${VERSION_OF[$number]} cannot be mixed with another version, since it is in a shared folder"
    done
    use_own_commands
}

# make_own FILE turns a shared file into a link to each root's own.
make_own() {
    [[ ! -e $1 ]] || mv "$1" "$OWN_FILES/"
    ln -sf "$OWN_FILES/${1##*/}" "$1"
}

# make_root IMAGE ROOT
make_root() {
    local path
    mkdir -p "$2" "${OWN_FOLDERS[@]/#/$1}" "$1/usr/local/bin" && mount --bind "$2" "$2" || return
    cp /usr/local/bin/cluster "$1/usr/local/bin/"
    [[ ! -e $1/etc/ld.so.cache ]] || cp "$1/etc/ld.so.cache" "$1$OWN_FILES/"
    # A package may keep its settings under a name that only its own version has, as in /etc/python3.9.
    for path in "$1"/etc/*; do
        [[ -e ${path#"$1"} || -L ${path#"$1"} ]] || cp -a "$path" /etc/ || return
    done
    for path in /*; do
        # shellcheck disable=SC2053
        [[ ${path#/} == $SHARED || ! (-e $1$path || -L $path || $path == /lib*) ]] || continue
        share "$path" "$2$path" || return
    done
    mount_software "$1" "$2" "$1"/*
}

# mount_software IMAGE ROOT PATH... mounts those of the image's top folders that are not shared, over what is there.
mount_software() {
    local image=$1 root=$2 path place
    for path in "${@:3}"; do
        place=$root/${path##*/}
        # shellcheck disable=SC2053
        [[ ${path##*/} != $SHARED && -d $path ]] || continue
        # /lib and /bin are links into /usr in some images, and folders in others.
        if [[ -L $path && (-L $place || ! -e $place) ]]; then
            [[ -L $place ]] || cp -P "$path" "$place"
        else
            [[ ! -L $place ]] || rm "$place"
            share "$path/" "$place"
        fi || return
    done
    for path in "${OWN_FOLDERS[@]}"; do
        share "$image$path" "$root$path" || return
    done
}

share() {
    if [[ -d $1 ]]; then mkdir -p "$2" && mount --rbind "$1" "$2"; else cp -a "$1" "$2"; fi
}

# `setup` runs where the script will. What it changes among that image's software is then copied to the other roots.
run_shared_setup() {
    local from to path
    [[ -e /run/crossver/setup ]] || return 0
    root_of clients
    from=$ROOT
    list_software "$from" >"$STATE/before-setup"
    in_root_of clients run_setup || return
    list_software "$from" >"$STATE/after-setup"
    for to in '' "$OTHER_ROOTS"/for-*; do
        [[ $to == "$from" ]] || copy_changes "$from" "$to" || fault "cannot give every version what setup made"
    done
    rm "$STATE"/{before,after}-setup
}

# Prints `TYPE MODE OWNER SIZE TIME /PATH` for each file outside the shared folders. A folder has no size or time.
list_software() {
    local path
    for path in "$1"/*; do
        # shellcheck disable=SC2053
        [[ ${path##*/} == $SHARED ]] || (cd "$1/" && find "${path##*/}" \
            -type d -printf '%y %m %U:%G - - /%p\0' -o -printf '%y %m %U:%G %s %T@ /%p\0')
    done | LC_ALL=C sort -z
}

# copy_changes FROM TO. A new top folder is shared instead, so that jobs and the script can both write to it.
copy_changes() {
    local kind mode owner path _
    while read -r -d '' kind _ _ _ _ path; do
        [[ $kind == d || -e $1$path || -L $1$path ]] || rm -f "$2$path"
    done < <(LC_ALL=C comm -z -23 "$STATE"/{before,after}-setup)
    while read -r -d '' kind mode owner _ _ path; do
        if [[ $1$path -ef $2$path && $kind != l ]]; then
            continue
        elif [[ $kind == d && $path != /*/* && ! -e $2$path ]]; then
            share "$1$path" "$2$path"
        elif [[ $kind == d ]]; then
            mkdir -p "$2$path" && chown "$owner" "$2$path" && chmod "$mode" "$2$path"
        elif [[ ! ${path%/*} || ! $1${path%/*} -ef $2${path%/*} ]]; then
            mkdir -p "$2${path%/*}/" && cp -aT --remove-destination "$1$path" "$2$path"
        fi || return
    done < <(LC_ALL=C comm -z -13 "$STATE"/{before,after}-setup)
}

# Gives each version the cgroup plugin that it needs, unless `setup` or the image chose one. It needs quirks.sh.
adapt_cgroup_conf() {
    local conf=${SLURM_CONF%/*}/cgroup.conf rest='' root
    # If the file has gone, `setup` removed it.
    [[ -e $conf || -z $CGROUP_LINE ]] || return 0
    [[ ! -e $conf ]] || rest=$(grep -vxF "$CGROUP_LINE" "$conf")
    [[ ${rest,,} != *cgroupplugin* ]] || return 0
    make_own "$conf"
    for root in "$OTHER_ROOTS"/for-*; do
        # Some versions complain of an empty file.
        printf '%s\n' "${rest:-#}" "$(in_root "$root" cgroup_line)" >"$root$OWN_FILES/cgroup.conf"
    done
}
