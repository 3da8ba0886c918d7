#!/bin/sh
# Installs a suite into ./root, with the host's apt settings from ./apt.conf. An empty MIRROR is mmdebstrap's own.
# Usage: bootstrap.sh KEYRING COMPONENTS MIRROR SUITE [PACKAGE...]
set -eu

keyring=$1 components=$2 mirror=$3 suite=$4
shift 4

# The apt variant is used so that another source can add packages to this one.
# The hook keeps the main suite alone: an old release's security suite lists packages that it no longer serves.
# It also drops mmdebstrap's guess at a keyring, which for a release past its end is that of the retired keys.
# shellcheck disable=SC2016
mmdebstrap --verbose --mode=root --format=directory --variant=apt --components="$components" \
    --keyring="$keyring" --aptopt="$PWD/apt.conf" --dpkgopt=force-unsafe-io --skip=chroot/mount/sys \
    --setup-hook='sed -i -e "1!d" -e "s/ \[signed-by=[^]]*\]//" "$1/etc/apt/sources.list"' \
    ${1:+"--include=$*"} -- "$suite" "$PWD/root" ${mirror:+"$mirror"}

# The apt settings may hold a proxy's password.
rm -f apt.conf root/etc/apt/apt.conf.d/*mmdebstrap root/etc/dpkg/dpkg.cfg.d/*mmdebstrap
