# shellcheck shell=bash
# Some versions and builds need workarounds to boot. Each is detected from Slurm's own files, not from its version.

# Where a cluster has no cgroups, cgroup.conf comes from the first row whose text is in Slurm's library.
CGROUP_CONF=(
    # This text is in 24.11 and 26.05, which can run without cgroups if told to.
    'CgroupPlugin=disabled' 'CgroupPlugin=disabled'
    # This text is in 22.05, which must load some plugin. Only v1 loads with nothing mounted.
    'cgroup/v1' 'CgroupPlugin=cgroup/v1'
    # 20.11 has neither text: it loads no cgroup plugin, and would refuse the key.
)

# These hold what to add to the environment and to the command line of each role's daemons.
declare -A QUIRK_ENVIRONMENT QUIRK_OPTIONS

# This runs before `setup`, so that `setup` can replace or remove cgroup.conf.
apply_early_quirks() {
    local conf=${SLURM_CONF%/*}/cgroup.conf
    find_libraries
    ((HAS_CGROUPS)) || choose_cgroup_plugin
    # The image may have its own. A site's no longer names a plugin.
    [[ (-e $conf && $HAS_SITE == 0) || -z $CGROUP_LINE ]] || echo "$CGROUP_LINE" >>"$conf"
}

find_libraries() {
    local word
    for word in $(LD_TRACE_LOADED_OBJECTS=1 slurmd) $(type -P slurmd); do
        [[ $word == /*/libslurm* || $word == /*/slurmd ]] && SLURM_LIBRARIES+=("$word")
    done
}

# shellcheck disable=SC2034
apply_quirks() {
    local path
    do_without_munge "${SLURM_LIBRARIES[0]%/*}"
    # conda-forge's slurmd looks for slurmstepd in sbin, and has it in bin.
    path=$(type -P slurmstepd)
    [[ $path != */bin/slurmstepd ]] || QUIRK_OPTIONS[node]="-d ${path@Q}"
    # The slurmrestd of 21.08 lacks one of the words that cluster.py gives it, and would not start with it.
    if path=$(type -P slurmrestd) && ! grep -qaF disable_unshare_files "$path"; then
        QUIRK_ENVIRONMENT[rest]=SLURMRESTD_SECURITY=disable_unshare_sysv
    fi
    # layer.sh says what this library mends.
    path=/var/lib/crossver/column-limit.so
    [[ ! -e $path ]] || QUIRK_ENVIRONMENT[accounting]=LD_PRELOAD=$path
}

choose_cgroup_plugin() {
    local row
    for ((row = 0; row < ${#CGROUP_CONF[@]}; row += 2)); do
        if grep -qaF "${CGROUP_CONF[row]}" "${SLURM_LIBRARIES[@]}"; then
            CGROUP_LINE=${CGROUP_CONF[row + 1]}
            return
        fi
    done
}

# This runs in another version's root.
cgroup_line() {
    find_libraries
    choose_cgroup_plugin
    echo "$CGROUP_LINE"
}

# Prints `v2` if this build has that plugin, and `by-node` if it puts a node's name into the paths of its cgroups.
cgroup_support() {
    local plugin
    find_libraries
    plugin=${SLURM_LIBRARIES[0]%/*}/cgroup_v2.so
    [[ ! -e $plugin ]] || echo v2
    ! grep -qsaF -e 'slurm_%n' -e '%s_%s.scope' "${SLURM_LIBRARIES[@]}" "$plugin" || echo by-node
}

# Emulated nodes that all start a step at once may take longer than Slurm waits. What the reproducer sets is kept.
# A small cluster that could also run in a container keeps its settings, so that it behaves as it does there.
allow_for_emulation() {
    local seconds=$((20 + 5 * ${#NODES[@]})) set
    ((SLOWDOWN > 1 && (NEEDS_VM || ${#NODES[@]} > 2))) || return 0
    set=$(grep -rhaoiE '^[[:space:]]*[a-z]+Timeout' "${SLURM_CONF%/*}")
    [[ ${set,,} == *batchstart* ]] || printf '\nBatchStartTimeout=%d\n' "$seconds" >>"$SLURM_CONF"
    # Newer versions complain unless UnkillableStepTimeout is five times as long.
    [[ ${set,,} == *@(message|unkillablestep)* ]] || printf '\nMessageTimeout=%d\n' "$seconds" >>"$SLURM_CONF"
}

# do_without_munge PLUGIN_FOLDER turns munge off if its plugins are missing, as they are in conda-forge's Slurm.
do_without_munge() {
    [[ -e $1/auth_none.so && ! -e $1/auth_munge.so ]] || return 0
    grep -qi '^AuthType=' "$SLURM_CONF" || echo AuthType=auth/none >>"$SLURM_CONF"
    grep -qi '^CredType=' "$SLURM_CONF" || echo CredType=cred/none >>"$SLURM_CONF"
}
