"""Fetches the distribution's kernel and a static BusyBox with this machine's apt, without installing them."""

import io
import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from crossver.domain.errors import SandboxError

GIVEN = "CROSSVER_VM_PACKAGES"
_KERNELS = ("linux-image-cloud-amd64", "linux-image-virtual")
"""These are the names of Debian and Ubuntu."""
_BUSYBOX = "busybox-static"
_PART_OF_KERNEL = re.compile(r"^ *Depends: (linux-(?:image|modules|binary)-\S+)", re.MULTILINE)
_BY_HAND = f"or set {GIVEN} to a folder with the .deb files of Debian's linux-image-*-cloud-amd64 and {_BUSYBOX}"
_PATH = "/usr/local/bin:/usr/bin:/bin"
_SECONDS = 900
_AR_START, _AR_HEADER = 8, 60


def require_source() -> None:
    if given := os.environ.get(GIVEN):
        if not any(Path(given).glob("*.deb")):
            raise SandboxError(f"{GIVEN} is {given}, which holds no .deb file; unset it, {_BY_HAND}")
    elif not shutil.which("apt-get", path=_PATH):
        raise SandboxError(f"a virtual machine needs a kernel, which apt-get fetches; use a host with it, {_BY_HAND}")


def fetch(scratch: Path) -> list[Path]:
    require_source()
    if given := os.environ.get(GIVEN):
        return sorted(Path(given).glob("*.deb"))
    try:
        _download(scratch)
    except SandboxError:
        # The machine's lists of packages may be old or missing, and only root may renew those.
        (scratch / "lists/partial").mkdir(parents=True)
        own = (f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}", "-oDebug::NoLocking=1")
        _apt(scratch, "apt-get", *own, "update", check=False)
        _download(scratch, *own)
    return sorted(scratch.glob("*.deb"))


def files_in(package: Path) -> Iterator[tuple[str, bytes]]:
    """Yields the path and content of each regular file."""
    rest = memoryview(package.read_bytes())[_AR_START:]
    try:
        while not (name := bytes(rest[:16])).startswith(b"data.tar"):
            size = int(bytes(rest[48:58]))
            rest = rest[_AR_HEADER + size + size % 2 :]
        data = unpacked(name.decode().strip(" /"), bytes(rest[_AR_HEADER : _AR_HEADER + int(bytes(rest[48:58]))]))
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            for entry in archive:
                if entry.isfile() and (content := archive.extractfile(entry)):
                    yield entry.name.removeprefix("."), content.read()
    except (ValueError, tarfile.TarError) as error:
        raise SandboxError(f"{package} is not a Debian package ({error}); fetch it again") from None


def unpacked(name: str, data: bytes) -> bytes:
    import lzma
    import sys

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        return (
            lzma.decompress(data) if name.endswith(".xz") else zstd.decompress(data) if name.endswith(".zst") else data
        )
    except (lzma.LZMAError, zstd.ZstdError) as error:
        raise ValueError(error) from None


def _download(scratch: Path, *options: str) -> None:
    names, parts = [_BUSYBOX], list(_KERNELS)
    while parts:
        found = _PART_OF_KERNEL.findall(_apt(scratch, "apt-cache", *options, "depends", *parts))
        names += (parts := [name for name in dict.fromkeys(found) if name not in names])
    _apt(scratch, "apt-get", *options, "download", *names)


def _apt(scratch: Path, *argv: str, check: bool = True) -> str:
    environment = {**os.environ, "PATH": _PATH, "LC_ALL": "C"}
    try:
        done = subprocess.run(
            argv, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise SandboxError(f"{argv[0]} did not fetch a kernel in {_SECONDS} s; check the network, {_BY_HAND}") from None
    if check and done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SandboxError(f"the virtual machine's kernel cannot be fetched: {cause}; check apt's settings, {_BY_HAND}")
    return done.stdout.decode(errors="replace")
