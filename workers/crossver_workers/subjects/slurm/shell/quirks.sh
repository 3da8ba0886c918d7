# shellcheck shell=bash
# Some versions and builds need workarounds to boot. Each is detected from Slurm's own files, not from its version.

# cgroup.conf comes from the first row whose text is in Slurm's library. A sandbox has no cgroup to give to slurmd.
CGROUP_CONF=(
    # This text is in 24.11 and 26.05, which can run without cgroups if told to.
    'CgroupPlugin=disabled' 'CgroupPlugin=disabled'
    # This text is in 22.05, which must load some plugin. Only v1 loads with nothing mounted.
    'cgroup/v1' 'CgroupPlugin=cgroup/v1'
    # 20.11 has neither text: it loads no cgroup plugin, and would refuse the key.
)

STEPD_OPTIONS=()

apply_quirks() {
    local word libraries=()
    for word in $(LD_TRACE_LOADED_OBJECTS=1 slurmd) $(type -P slurmd); do
        [[ $word == /*/libslurm* || $word == /*/slurmd ]] && libraries+=("$word")
    done
    choose_cgroup_plugin "${libraries[@]}"
    do_without_munge "${libraries[0]%/*}"
    # conda-forge's slurmd looks for slurmstepd in sbin, and has it in bin.
    word=$(type -P slurmstepd)
    # shellcheck disable=SC2034
    [[ $word != */bin/slurmstepd ]] || STEPD_OPTIONS=(-d "$word")
}

choose_cgroup_plugin() {
    local conf=${SLURM_CONF%/*}/cgroup.conf row
    # `setup` may have written its own.
    [[ -e $conf ]] && return
    for ((row = 0; row < ${#CGROUP_CONF[@]}; row += 2)); do
        if grep -qaF "${CGROUP_CONF[row]}" "$@"; then
            echo "${CGROUP_CONF[row + 1]}" >"$conf"
            return
        fi
    done
}

# do_without_munge PLUGIN_FOLDER turns munge off if its plugins are missing, as they are in conda-forge's Slurm.
do_without_munge() {
    [[ -e $1/auth_none.so && ! -e $1/auth_munge.so ]] || return 0
    grep -qi '^AuthType=' "$SLURM_CONF" || echo AuthType=auth/none >>"$SLURM_CONF"
    grep -qi '^CredType=' "$SLURM_CONF" || echo CredType=cred/none >>"$SLURM_CONF"
}
