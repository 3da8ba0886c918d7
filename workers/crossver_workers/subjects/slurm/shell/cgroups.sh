# shellcheck shell=bash
# These functions do for a cluster with real cgroups what systemd does on a real node. They need quirks.sh and roots.sh.
# All nodes share one kernel, so they share one tree, in which each slurmd keeps its jobs under its node's name.

: "${STATE:?}" "${ROOT:=}"

CGROUPS=/sys/fs/cgroup
V1_HIERARCHIES=(cpuset 'cpu,cpuacct' memory devices freezer blkio)

# This runs after `setup`, which may have named a plugin. Otherwise Slurm takes the one for what is mounted.
# A controller can be in only one kind of tree, so one node that has no v2 puts all of them on v1.
mount_cgroups() {
    local name root kind=v2
    grep -qsiE '^[[:space:]]*CgroupPlugin *= *"?cgroup/v1' "${SLURM_CONF%/*}/cgroup.conf" && kind=v1
    # The cell's own version comes first, since a node may be upgraded to it.
    for root in $(echo / && for name in "${DAEMON_ON[@]}"; do root_of "$name" && echo "$ROOT"; done | sort -u); do
        if [[ $root == / ]]; then name=$(cgroup_support); else name=$(in_root "$root" cgroup_support); fi
        [[ $name == *v2* ]] || kind=v1
        [[ $name == *by-node* ]] || ((${#NODES[@]} == 1)) ||
            fault 'several nodes with cgroups need a Slurm that was built with --enable-multiple-slurmd; use one node'
    done
    "mount_$kind" || fault "cannot mount cgroup $kind: $(tail -c 300 "$REPORTS/supervisor")"
    for root in "$OTHER_ROOTS"/for-*; do
        [[ ! -e $root ]] || mount --rbind "$CGROUPS" "$root$CGROUPS" || fault 'cannot give every version the cgroups'
    done
}

mount_v1() {
    local hierarchy
    for hierarchy in "${V1_HIERARCHIES[@]}"; do
        mkdir "$CGROUPS/$hierarchy" && mount -t cgroup -o "$hierarchy" cgroup "$CGROUPS/$hierarchy" || return
    done
    ln -s cpu,cpuacct "$CGROUPS/cpu" && ln -s cpu,cpuacct "$CGROUPS/cpuacct" &&
        mkdir "$CGROUPS/systemd" && mount -t cgroup -o none,name=systemd cgroup "$CGROUPS/systemd"
}

mount_v2() {
    local folder controllers
    mount -t cgroup2 cgroup2 "$CGROUPS" && mkdir "$CGROUPS/system.slice" || return
    read -r -a controllers <"$CGROUPS/cgroup.controllers"
    for folder in "$CGROUPS" "$CGROUPS/system.slice"; do
        echo "${controllers[*]/#/+}" >"$folder/cgroup.subtree_control" || return
    done
    # slurmd asks systemd for its scope only if that is not there, so a site's cgroup.conf needs no IgnoreSystemd.
    (cd "$CGROUPS/system.slice" && mkdir cell.service slurmstepd.scope "${NODES[@]/%/_slurmstepd.scope}") &&
        # Newer versions refuse to start in a cgroup that has processes which they cannot see, as the root has.
        echo $$ >"$CGROUPS/system.slice/cell.service/cgroup.procs"
}

# empty_cgroups NODE removes what a stopped node's jobs left, as its next boot would.
empty_cgroups() {
    find "$CGROUPS"/system.slice/{,"$1"_}slurmstepd.scope "$CGROUPS"/*/slurm{,_"$1"} \
        -mindepth 1 -depth -type d -delete 2>/dev/null
}
