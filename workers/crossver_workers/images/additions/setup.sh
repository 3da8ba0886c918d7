#!/bin/sh
# Runs the mounted setup script in a copy of the mounted files, and then prints a checksum of what it changed.

# Logs and caches are left out, because they differ from one build to the next.
listing() {
    find / -xdev \( -path /proc -o -path /dev -o -path /sys -o -path /run -o -path /tmp -o -path /var/tmp \
        -o -path /var/log -o -path /var/cache -o -path /var/lib/apt/lists -o -path /root/.cache \
        -o -path "$CROSSVER_MOUNT" \) \
        -prune -o \( -type f -o -type l \) -exec stat -c '%s %y %a %u %g %n' {} +
}

# Describes files by content, mode, owner and link target, but not by time. A removed file appears by name only.
describe() {
    names=$(cut -d / -f 2- | sort -u)
    printf '%s\n' "$names"
    printf '%s\n' "$names" | while IFS= read -r name; do
        if [ -f "/$name" ] && [ ! -L "/$name" ]; then printf '/%s\0' "$name"; fi
    done | xargs -0 -r sha256sum
    printf '%s\n' "$names" | while IFS= read -r name; do
        if [ -f "/$name" ] || [ -L "/$name" ]; then printf '/%s\0' "$name"; fi
    done | xargs -0 -r stat -c '%a %u %g %N'
}

# An image that lacks one of these tools is built all the same.
before=$(listing 2>/dev/null) || :

work=/crossver-setup
cp -a "$CROSSVER_MOUNT/files" "$work"
chown -Rh 0:0 "$work"
(cd "$work" && unset LC_ALL && LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive exec /bin/sh -e "$CROSSVER_MOUNT/setup")
rm -rf "$work"

changes=$(
    set +e
    exec 2>/dev/null
    { printf '%s\n' "$before" && listing; } | sort | uniq -u | describe | sha256sum
) || :
printf '\nchanged by setup: %s\n' "$changes"
