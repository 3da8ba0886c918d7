# shellcheck shell=bash
# These functions make a cluster's users, groups, devices and credentials. cluster.py says when they are called.

# add_user NAME ID takes the place of any user or group that the image has of that name or id.
add_user() {
    local file
    for file in /etc/passwd /etc/group; do
        printf '%s\n' "$(grep -vE "^($1:|[^:]*:[^:]*:$2:)" "$file")" >"$file"
    done
    echo "$1:x:$2:$2::/home/$1:/bin/bash" >>/etc/passwd
    echo "$1:x:$2:" >>/etc/group
    install -d -o "$2" -g "$2" "/home/$1"
}

# become_user [COMMAND...] replaces this shell with the script, or with the command, as the script's user.
become_user() {
    # shellcheck disable=SC2034
    ((${#USER_IDS[@]} == 0)) || KEPT_CAPABILITIES=+setuid,+setgid
    become "$USER_NAME" "$@"
}

# add_group NAME MEMBERS keeps the id of a group that the image has.
add_group() {
    local name id members _ kept=''
    GROUP_ID=$((${GROUP_ID:-20000} + 1))
    local own=$GROUP_ID
    while IFS=: read -r name _ id members; do
        if [[ $name == "$1" ]]; then own=$id; else kept+=$name:x:$id:$members$'\n'; fi
    done </etc/group
    echo "$kept$1:x:$own:$2" >/etc/group
}

# add_devices PATH... makes a stand-in for each device file that is not there.
add_devices() {
    local path
    for path; do
        [[ -e $path ]] && continue
        mkdir -p "${path%/*}" || return
        if ((HAS_CGROUPS)); then
            # A cgroup denies a device by its number, so each needs its own. An unused loop device reads as empty too.
            mknod -m 666 "$path" b 7 $((1000 + STAND_INS++))
        else
            ln -s /dev/null "$path"
        fi || return
    done
}

# This gives the script SLURM_JWT. The token lasts for longer than any script may run.
export_token() {
    local token
    token=$(scontrol token "username=$USER_NAME" lifespan=86400) && SCRIPT_ENVIRONMENT+=("$token")
}
