"""Prepares the host folder that is mounted into a build step, with files to install and network settings."""

import configparser
import os
import re
import shutil
import ssl
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.errors import BuildError
from crossver_workers.images.backends.builder import MOUNT_POINT
from crossver_workers.images.building import host
from crossver_workers.images.building.environments import exports

SETTINGS = f"{MOUNT_POINT}/settings.sh"

_PIP_KEYS = ("index-url", "extra-index-url", "trusted-host", "proxy", "timeout", "default-timeout", "retries", "cert")
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT")
_NAMES_A_FILE = re.compile(r'\S+ "/')


@contextmanager
def mounted_folder(build_folder: Path) -> Iterator[Path]:
    folder = build_folder / "lent"
    folder.mkdir()
    try:
        yield folder
    finally:
        make_readable(folder)
        shutil.rmtree(folder)


def make_readable(folder: Path) -> None:
    """Makes the folder readable by the image's root, which is another user. The cache's mode keeps others out."""
    folder.chmod(0o755)
    for above, folders, files in os.walk(folder):
        for path in (Path(above, name) for name in (*folders, *files)):
            mode = path.lstat().st_mode
            if not stat.S_ISLNK(mode):
                path.chmod(0o755 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o644)


def digest_of_folder(folder: Path) -> Digest:
    return digest_of(canonical([_entry(path, folder) for path in sorted(folder.rglob("*"))]))


def write_network_settings(folder: Path) -> None:
    """Writes the settings to files, because they may hold passwords and any user can read a command line."""
    apt = [line for line in host.apt_settings().splitlines() if not _NAMES_A_FILE.match(line)]
    pip = _pip_settings()
    bundles = [pip.pop("cert", None), ssl.get_default_verify_paths().cafile, os.environ.get("REQUESTS_CA_BUNDLE")]
    variables = {f"PIP_{key.upper().replace('-', '_')}": value for key, value in pip.items()}
    if found := [Path(name) for name in dict.fromkeys(bundles) if name and os.path.isfile(name)]:
        (folder / "certificates.pem").write_bytes(b"\n".join(path.read_bytes() for path in found))
        variables |= dict.fromkeys(_CERTIFICATE_VARIABLES, f"{MOUNT_POINT}/certificates.pem")
        apt.append(f'Acquire::https::CaInfo "{MOUNT_POINT}/certificates.pem";')
    (folder / "apt.conf").write_text("\n".join([*apt, ""]), encoding="utf-8")
    variables |= {**host.proxies(), "APT_CONFIG": f"{MOUNT_POINT}/apt.conf"}
    (folder / Path(SETTINGS).name).write_text(exports(variables.items()), encoding="utf-8")


def _pip_settings() -> dict[str, str]:
    """Reads pip's own files in pip's order, because crossver may be installed without pip."""
    shared = [*os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":"), "/Library/Application Support"]
    own = ["~/Library/Application Support", os.environ.get("XDG_CONFIG_HOME") or "~/.config"]
    files = [
        *(f"{folder}/pip/pip.conf" for folder in shared),
        *("/etc/pip.conf", "~/.pip/pip.conf"),
        *(f"{folder}/pip/pip.conf" for folder in own),
        *(f"{sys.prefix}/pip.conf", os.environ.get("PIP_CONFIG_FILE", "")),
    ]
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read([] if files[-1] == os.devnull else map(os.path.expanduser, files), encoding="utf-8")
    except (configparser.Error, UnicodeError) as error:
        # The error's text is left out because it quotes the line, which may hold a password.
        raise BuildError(f"pip's settings cannot be read ({type(error).__name__}); see `pip config debug`") from None
    given = [pair for section in ("global", "install") if section in parser for pair in parser[section].items()]
    given += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    settings = {key: value for name, value in given if (key := name.lower().replace("_", "-")) in _PIP_KEYS}
    # An index that is a folder on this machine does not exist in the image.
    for key in settings.keys() & {"index-url", "extra-index-url"}:
        settings[key] = " ".join(word for word in settings[key].split() if word.startswith("http"))
    return {key: value for key, value in settings.items() if value}


def _entry(path: Path, folder: Path) -> list[str | bool]:
    name = os.fsencode(path.relative_to(folder)).hex()
    if path.is_symlink():
        return [name, os.fsencode(path.readlink()).hex()]
    if path.is_dir():
        return [name]
    with path.open("rb") as file:
        return [name, file_digest(file, "sha256").hexdigest(), bool(path.stat().st_mode & stat.S_IXUSR)]
