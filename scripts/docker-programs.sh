#!/bin/sh
# Unpacks Docker's engine, client and Compose into .venv/docker/bin, for the tests.
# They are not installed, as that would start a daemon and could displace the machine's own Docker.
set -eu
cd "$(dirname "$0")/.."

# py-rattler, one of crossver's dependencies, fetches Compose.
[ -d .venv/docker ] || .venv/bin/python -c 'import rattler' 2>/dev/null || scripts/venv.sh dev
cd .venv

exec 9>docker.lock
flock 9
[ ! -d docker ] || exit 0

echo 'Unpacking Docker and Compose into .venv/docker' >&2
rm -rf docker.new
mkdir -p docker.new/bin
cd docker.new

download() {
    # From Debian 13 on, the client is a package of its own.
    # shellcheck disable=SC2046
    apt-get download -qq -o APT::Sandbox::User=root containerd docker.io tini $(apt-cache pkgnames docker-cli | grep -x docker-cli)
}
# The package lists may be missing, or name files that the mirror has dropped.
download || { apt-get update -qq || true; download; }
for deb in *.deb; do dpkg-deb --extract "$deb" root; done
mv root/usr/*bin/* bin
ln -sf tini-static bin/docker-init

# Debian 12 has only Compose 1, which cannot read the compose file.
../bin/python - <<'PYTHON'
import asyncio, os, rattler

async def install():
    records = await rattler.solve(["conda-forge"], ["docker-compose=5.5"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, os.path.abspath("conda"), show_progress=False)

asyncio.run(install())
# py-rattler's threads may crash an interpreter that is shutting down.
os._exit(0)
PYTHON
cp -L conda/bin/docker-compose bin

rm -rf ./*.deb root conda
mv ../docker.new ../docker
