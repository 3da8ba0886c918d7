#!/bin/sh
# Prints what changes when a program is replaced, even by another build of the same version.
# Usage: fingerprint.sh PROGRAM
set +e
exec 2>/dev/null

path=$(command -v "$1") || exit 0
readlink -f "$path"
cksum <"$path"
stat -L -c %Y "$path"
