#!/bin/sh
# Writes TEXT where cells look for the image's environment. If TEXT is empty, the file is removed.
# Usage: environment.sh TEXT

rm -rf /etc/crossver
if [ -n "$1" ]; then
    mkdir /etc/crossver
    printf '%s' "$1" >/etc/crossver/environment
fi
