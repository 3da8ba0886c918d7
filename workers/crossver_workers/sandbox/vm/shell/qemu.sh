#!/bin/sh
# This starts a QEMU that was unpacked beside it, with every library that it needs and none of the host's.

here=${0%/*}
libraries=$here/usr/lib/x86_64-linux-gnu
loader=$libraries/ld-linux-x86-64.so.2
[ -e "$loader" ] || loader=$here/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2
export QEMU_MODULE_DIR="$libraries/qemu"
exec "$loader" --library-path "$libraries:${loader%/*}" "$here/usr/bin/qemu-system-x86_64" \
    -L "$here/usr/share/qemu" -L "$here/usr/share/seabios" "$@"
