"""Makes images with the names of those that the compose file and the Dockerfile take from a registry."""

import shlex
import subprocess
from pathlib import Path

from crossver_workers.images.additions import mounts
from crossver_workers.images.backends.builder import MOUNT_POINT
from crossver_workers.images.building import host

HERE = Path(__file__).parent


def import_debian(docker, folder):
    """It has the official image's packages, and the settings by which this machine reaches its mirrors."""
    mounts.write_network_settings(folder)
    mounts.make_readable(folder)
    (folder / "host.conf").write_text(host.apt_settings())
    variables = [word.split("=", 1) for word in shlex.split((folder / "settings.sh").read_text()) if "=" in word]
    changes = [f"--change=ENV {name}={shlex.quote(value)}" for name, value in variables]
    bootstrap = [
        *("mmdebstrap", "--quiet", "--variant=minbase", "--skip=output/dev", f"--aptopt={folder}/host.conf"),
        *("--dpkgopt=force-unsafe-io", "--dpkgopt=path-exclude=/usr/share/doc/*"),
        *("--dpkgopt=path-exclude=/usr/share/locale/*", "--dpkgopt=path-exclude=/usr/share/man/*/*"),
        f'--customize-hook=cp -r {folder} "$1{MOUNT_POINT}"',
        *("trixie", "-"),
    ]
    # mmdebstrap's mounts must not reach this machine.
    with subprocess.Popen(["unshare", "--mount", *bootstrap], stdout=subprocess.PIPE) as tar:
        docker("import", *changes, "-", "debian:trixie-slim", stdin=tar.stdout)
    assert tar.returncode == 0


def build_servers(docker):
    for target, tag in [("postgres", "postgres:17"), ("redis", "redis:8")]:
        docker("build", "--target", target, "--tag", tag, "--file", HERE / "servers.Dockerfile", HERE)
