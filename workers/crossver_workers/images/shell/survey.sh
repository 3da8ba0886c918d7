#!/bin/sh
# Lists the coreutils programs in some folders, as the tab-separated rows that inspection/coreutils.py describes.
# Usage: survey.sh NAMES FOLDER...
set +e -f
names=$1 seen=:
shift

row() {
    printf '%s' "$1" && shift
    printf '\t%s' "$@" && echo
}

# Reading one line also ends a `yes` that knows no --version.
first_line() {
    "$@" 2>/dev/null | { IFS= read -r line; printf '%s' "$line"; }
}

describe() {
    [ -e "$real/$1" ] || [ -L "$real/$1" ] || return
    if [ -L "$real/$1" ]; then target=$(readlink -f "$real/$1"); else target=$real/$1; fi
    row file "$real" "$1" "$target" "$(first_line "$real/$1" "$2")"
}

has dpkg-query && for path in $(dpkg-query --listfiles coreutils 2>/dev/null); do
    case $path in */bin/* | */sbin/*) row name "${path##*/}" && names="$names ${path##*/}" ;; esac
done

for folder; do
    for binary in "$folder/coreutils" "$folder/uu-coreutils"; do
        [ -f "$binary" ] || continue
        # 0.0.17 has no --list, and Debian's folder of links leaves some tools out.
        help=$("$binary" --help 2>/dev/null)
        case $help in *'Currently defined functions'*) ;; *) continue ;; esac
        target=$(readlink -f "$binary")
        for name in ${help#*Currently defined functions*:}; do
            row offers "$target" "${name%,}"
            names="$names ${name%,}"
        done
    done
done

unique=' '
for name in $names; do
    case $unique in *" $name "*) ;; *) unique="$unique$name " ;; esac
done

for folder; do
    real=$(cd -P "$folder" 2>/dev/null && pwd) || continue
    row folder "$folder" "$real" "$(set +f && set -- "$real"/* && [ -e "$1" ] && echo "$#" || echo 0)"
    case $seen in *":$real:"*) continue ;; esac
    seen=$seen$real:
    for name in $unique; do
        # Some distributions install a second implementation under such names.
        for start in '' gnu uu_ uu-; do
            describe "$start$name" --version
        done
    done
    describe coreutils --version
    describe uu-coreutils --version
    describe busybox --help || continue
    binary=$target
    for name in $("$real/busybox" --list 2>/dev/null); do
        row offers "$binary" "$name"
        for other; do
            # shellcheck disable=SC3013
            if [ "$other/$name" -ef "$binary" ]; then row serves "$binary" "$name"; fi
        done
    done
done
echo surveyed
