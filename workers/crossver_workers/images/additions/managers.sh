# shellcheck shell=sh
# These functions install packages with the package manager of the image's own distribution.

with_apt() {
    DEBIAN_FRONTEND=noninteractive apt-get --yes --no-install-recommends -o APT::Cmd::Pattern-Only=true \
        -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold -o Dpkg::Options::=--force-unsafe-io "$@"
}

# A release that has left the image's mirror since the image was made is in the archive of the same domain.
update_lists() {
    if said=$(with_apt update 2>&1); then echo "$said" && return; fi
    case $said in *'E: The repository '*//deb.*'a Release file'*)
        sed -i 's|//deb\.|//archive.|' /etc/apt/sources.list && with_apt update && return
        ;;
    esac
    echo "$said"
    return 100
}

# Runs a command that installs Debian packages, and keeps them from starting services. Other distributions need no such
# step, because their packages start services only through systemd.
as_debian() {
    policy=/usr/sbin/policy-rc.d
    [ ! -e "$policy" ] || mv "$policy" "$policy.crossver"
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod 755 "$policy"
    if has apt-get; then update_lists; fi
    "$@"
    rm -rf "$policy" /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb
    [ ! -e "$policy.crossver" ] || mv "$policy.crossver" "$policy"
}

# A name that ends in ? is left out if the suite has no such package.
install_with_apt() {
    for name; do
        shift
        case $name in
        *\?) if apt-cache show -- "${name%?}" 2>/dev/null | grep -q .; then set -- "$@" "${name%?}"; fi ;;
        *) set -- "$@" "$name" ;;
        esac
    done
    with_apt install -- "$@"
}

install_packages() {
    if has apt-get; then
        as_debian install_with_apt "$@"
    elif has dnf; then
        dnf --assumeyes --setopt=install_weak_deps=0 install "$@"
        dnf clean all
    elif has microdnf; then
        microdnf --assumeyes --setopt=install_weak_deps=0 install "$@"
        microdnf clean all
    elif has yum; then
        yum --assumeyes --setopt=skip_missing_names_on_install=0 install "$@"
        yum clean all
    elif has apk; then
        apk add --no-cache "$@"
    elif has zypper; then
        zypper --non-interactive install --no-recommends "$@"
        zypper clean --all
    else
        fail "the image has no apt-get, dnf, microdnf, yum, apk or zypper to install $* with; put that in the image"
    fi
}
