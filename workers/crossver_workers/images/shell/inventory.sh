#!/bin/sh
# Prints the image's architecture and its glibc, and then a line for each package that any manager knows of.
# Usage: inventory.sh [PREFIX...]
set +e
exec 2>/dev/null

echo "architecture $(dpkg --print-architecture || uname -m)"
glibc=$(getconf GNU_LIBC_VERSION)
for libc in /lib*/libc.so.6 /lib/*/libc.so.6; do
    [ -n "$glibc" ] || glibc=$("$libc" | { read -r line && line=${line##* version } && echo "${line%%[!0-9.]*}"; })
done
glibc=${glibc##* }
echo "glibc ${glibc%.}"

# shellcheck disable=SC2016
dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version}\n'
rpm -qa --queryformat 'installed %{NAME} %{EVR}\n'
[ ! -r /lib/apk/db/installed ] || while IFS= read -r line; do
    case $line in
    P:*) name=${line#P:} ;;
    V:*) echo "installed $name ${line#V:}" ;;
    esac
done </lib/apk/db/installed
[ ! -r /opt/crossver/compiled ] || while IFS= read -r line; do echo "installed $line"; done </opt/crossver/compiled

for prefix; do
    for path in "$prefix"/conda-meta/*-*-*.json; do
        [ -e "$path" ] || continue
        path=${path##*/} && path=${path%.json} && name=${path%-*-*}
        echo "installed conda:$name ${path#"$name"-}"
    done
    [ -e "$prefix/pyvenv.cfg" ] && for path in "$prefix"/lib/python*/site-packages/*.dist-info; do
        [ -e "$path" ] || continue
        path=${path##*/} && path=${path%.dist-info}
        echo "installed pypi:${path%%-*} ${path#*-}"
    done
    [ -d "$prefix/bin" ] || [ -d "$prefix/sbin" ] || echo "empty $prefix"
done
echo listed
