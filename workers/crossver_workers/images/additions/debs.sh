#!/bin/sh
# Installs the mounted packages and their dependencies, even over the same or a later version.

if has apt-get; then
    as_debian with_apt install --reinstall --allow-downgrades -- "$CROSSVER_MOUNT"/debs/*.deb
elif has dpkg; then
    as_debian dpkg --install "$CROSSVER_MOUNT"/debs/*.deb
else
    fail 'the image has no apt-get or dpkg to install debs with; for other packages, use files and setup'
fi
