#!/bin/sh
# Adds what cells rely on to an image. It may share its files with a base, so files are replaced and never written to.
# Usage: settle.sh [PREFIX...]

# enter FILE ID LINE replaces any entry for tester, or for ID, with LINE. A small image has no useradd.
enter() {
    cp -p "$1" "$1.new"
    while IFS= read -r line || [ -n "$line" ]; do
        id=${line#*:*:}
        [ "${line%%:*}" = tester ] || [ "${id%%:*}" = "$2" ] || printf '%s\n' "$line"
    done <"$1" >"$1.new"
    echo "$3" >>"$1.new"
    mv "$1.new" "$1"
}

mkdir -p /etc /case /usr/bin
[ -e /etc/passwd ] || echo 'root:x:0:0:root:/root:/bin/sh' >/etc/passwd
[ -e /etc/group ] || echo 'root:x:0:' >/etc/group
if [ -x /bin/bash ]; then shell=/bin/bash; else shell=/bin/sh; fi
enter /etc/passwd 1000 "tester:x:1000:1000::/case:$shell"
enter /etc/group 1000 'tester:x:1000:'
[ ! -e /etc/shadow ] || enter /etc/shadow none 'tester:*:::::::'
[ ! -e /etc/gshadow ] || enter /etc/gshadow none 'tester:!::'
chown 1000:1000 /case

# Each cluster brings its key.
rm -f /etc/munge/munge.key

# gcc puts a folder of LIBRARY_PATH before the system's only under the name that its distribution uses.
for prefix; do
    if [ -d "$prefix/lib" ] && [ ! -e "$prefix/lib64" ]; then ln -sf lib "$prefix/lib64"; fi
    if [ -d "$prefix/lib64" ] && [ ! -e "$prefix/lib" ]; then ln -sf lib64 "$prefix/lib"; fi
done

# Only new files can have these bits. A sandbox ignores them anyway.
find / -xdev -type f -perm /6000 -exec chmod ug-s {} + 2>/dev/null || true
