#!/bin/sh
# Fails with a list of the missing programs if the image lacks any that every build runs in it.

missing=
for tool in chmod chown cp ln mkdir mv readlink rm; do
    has "$tool" || missing="$missing $tool"
done
[ -z "$missing" ] || fail "the image lacks$missing; add coreutils or BusyBox to it"
[ -d /tmp ] || mkdir -m 1777 /tmp
