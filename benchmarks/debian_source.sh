#!/bin/sh
# Unpacks a Debian source package, with Debian's patches, from this machine's mirror into ./PACKAGE.
# Usage: debian_source.sh SUITE PACKAGE
set -eu

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/*$' | sed 1q)
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial"
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$state/sources.list"

with_apt() {
    apt-get --quiet=2 -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state" -o APT::Sandbox::User="$(id -un)" "$@"
}

with_apt update
(cd "$state" && with_apt source --download-only "$2")
dpkg-source --no-copy --extract "$state"/*.dsc "$2" >/dev/null
