#!/bin/sh
# Copies the mounted environment to the prefix that it was made for.
# Usage: conda.sh PREFIX

[ ! -e "$1" ] || fail "the image already has $1, where conda's packages go"
mkdir -p "${1%/*}"
cp -a "$CROSSVER_MOUNT/conda" "$1"
chown -Rh 0:0 "$1"
