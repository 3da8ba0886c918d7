#!/bin/sh
# Runs a command as an ordinary user with a subuid range. The account exists only in this mount namespace.
# Usage: unshare --mount as_user.sh FOLDER UID FIRST_SUBUID COMMAND...
set -eu

folder=$1 uid=$2 first=$3
shift 3

cp -a /etc "$folder/etc"
echo "builder:x:$uid:$uid::$folder/home:/bin/sh" >>"$folder/etc/passwd"
echo "builder:x:$uid:" >>"$folder/etc/group"
echo "builder:$first:65536" | tee "$folder/etc/subuid" >"$folder/etc/subgid"
mount --bind "$folder/etc" /etc
chown -R "$uid:$uid" "$folder/home"
exec setpriv --reuid="$uid" --regid="$uid" --clear-groups "$@"
