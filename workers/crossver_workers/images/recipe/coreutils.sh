#!/bin/sh
# Makes links, and then removes paths. The tree shares its files with others, so no file is ever written to.
# Usage: coreutils.sh [TOOL PLACE]... -- [PATH...]

# The tools are copied aside first, because this script replaces them and the target's own are under test.
aside=/.crossver-tools
mkdir "$aside"
for tool in ln rm; do
    case $(command -v "$tool") in
    /*) cp -L "$(command -v "$tool")" "$aside/$tool" ;;
    *) cp -L "$(command -v busybox)" "$aside/$tool" ;;
    esac
done

while [ "$1" != -- ]; do
    "$aside/ln" -sfn "$1" "$2"
    shift 2
done
exec "$aside/rm" -rf "$@" "$aside"
