#!/bin/sh
# Writes TEXT where cells look for the image's environment. If TEXT is empty, the file is removed.
# Usage: environment.sh TEXT

rm -f /etc/crossver/environment
if [ -n "$1" ]; then
    mkdir -p /etc/crossver
    printf '%s' "$1" >/etc/crossver/environment
else
    # A cell starts faster in an image without this folder. A layer may keep other files in it.
    rmdir /etc/crossver 2>/dev/null || :
fi
