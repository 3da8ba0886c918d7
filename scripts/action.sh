#!/bin/bash
# The steps of action.yml. Usage: action.sh install|run|pack
# The images' files belong to subordinate ids, which actions/cache cannot keep. So it keeps one archive that root makes.
set -euo pipefail

here=$(cd "$(dirname "$0")/.." && pwd)
venv=${RUNNER_TEMP:?}/crossver-venv
archive=$RUNNER_TEMP/crossver-images.tar
export CROSSVER_CACHE=$RUNNER_TEMP/crossver-cache

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Prints a digest of which images the cache holds.
contents() {
    { find "$CROSSVER_CACHE/" -maxdepth 4 -name image.json -exec sha256sum {} + 2>/dev/null || :; } |
        sort | sha256sum | cut -c 1-16
}

install() {
    (cd "$here" && scripts/system-packages.sh demo)
    # Ubuntu 24.04's AppArmor denies an ordinary user the namespaces that a sandbox is made of.
    [[ ! -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]] ||
        as_root sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
    if [[ ! -x $venv/bin/crossver ]]; then
        python3 -m venv "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$here/constraints.txt" "$here"
    fi
    # Only crossver goes on the PATH, so that later steps keep their own python.
    mkdir -p "$venv/path" && ln -sf ../bin/crossver "$venv/path/"
    echo "$venv/path" >>"${GITHUB_PATH:?}"
    echo "CROSSVER_CACHE=$CROSSVER_CACHE" >>"${GITHUB_ENV:?}"
    # The month is in the key, so that the images follow their distributions' updates.
    echo "key=crossver-$(uname -m)-$(date -u +%Y-%m)-$(sha256sum <<<"${CACHE_KEY:-}" | cut -c 1-16)-" >>"${GITHUB_OUTPUT:?}"
}

run() {
    local arguments
    mkdir -p "$CROSSVER_CACHE"
    if [[ -e $archive ]]; then
        as_root tar --numeric-owner -xpf "$archive" -C "$CROSSVER_CACHE"
        rm "$archive"
        contents >"$RUNNER_TEMP/crossver-restored"
    fi
    # xargs splits the arguments by their quotes, and expands nothing in them.
    xargs -r printf '%s\0' <<<"${ARGUMENTS:-}" >"$RUNNER_TEMP/crossver-arguments"
    mapfile -d '' arguments <"$RUNNER_TEMP/crossver-arguments"
    echo "junit=$RUNNER_TEMP/crossver.xml" >>"${GITHUB_OUTPUT:?}"
    crossver run --summary "${GITHUB_STEP_SUMMARY:?}" --format junit "${arguments[@]}" >"$RUNNER_TEMP/crossver.xml"
}

# Packs nothing if no image is new. What `build` left is packed with them, but is no reason to save them again.
pack() {
    crossver targets gc >/dev/null || :
    [[ $(contents) != "$(cat "$RUNNER_TEMP/crossver-restored" 2>/dev/null)" ]] || return 0
    as_root tar --numeric-owner -cf - -C "$CROSSVER_CACHE" . >"$archive"
    echo "contents=$(contents)" >>"${GITHUB_OUTPUT:?}"
}

case ${1:-} in
install) install ;;
run) run ;;
pack) pack ;;
*)
    echo "usage: $0 install|run|pack" >&2
    exit 2
    ;;
esac
