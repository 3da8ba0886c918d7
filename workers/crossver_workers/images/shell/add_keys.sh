#!/bin/sh
# Adds the keys that a suite ships to KEYRING, by which the suite must be signed. It takes bootstrap.sh's arguments.
# Usage: add_keys.sh KEYRING COMPONENTS MIRROR SUITE
set -eu

# shellcheck disable=SC2016
mmdebstrap --verbose --mode=root --format=directory --variant=extract --include=debian-archive-keyring \
    --keyring="$1" --components="$2" --aptopt="$PWD/apt.conf" \
    --setup-hook='sed -i -e "1!d" -e "s/ \[signed-by=[^]]*\]//" "$1/etc/apt/sources.list"' \
    -- "$4" "$PWD/root" ${3:+"$3"}
cat root/usr/share/keyrings/debian-archive-keyring.gpg >>"$1"
rm -rf root
