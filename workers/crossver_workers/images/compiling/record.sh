#!/bin/sh
# Puts lines at the top of the file that inventory.sh reads, where they override those of an earlier build.
# Usage: record.sh LINE...

file=/opt/crossver/compiled
mkdir -p "${file%/*}"
printf '%s\n' "$@" >"$file.new"
[ ! -e "$file" ] || cat "$file" >>"$file.new"
mv "$file.new" "$file"
