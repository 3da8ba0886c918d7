"""Fetches a kernel, a static BusyBox, QEMU or a build's tools with this machine's apt, without installing them."""

import io
import os
import re
import shutil
import signal
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from crossver.domain.errors import SandboxError, StoppedError

GIVEN = "CROSSVER_VM_PACKAGES"
_KERNELS = ("linux-image-cloud-amd64", "linux-image-virtual")
"""These are the names of Debian and Ubuntu."""
_BUSYBOX = "busybox-static"
_PART_OF_KERNEL = re.compile(r"^ *Depends: (linux-(?:image|modules|binary)-\S+)", re.MULTILINE)
_BY_HAND = f"or set {GIVEN} to a folder with the .deb files of Debian's linux-image-*-cloud-amd64 and {_BUSYBOX}"
_PATH = "/usr/local/bin:/usr/bin:/bin"
_SECONDS = 900
_EXTRACT = 'umask 022; dpkg-deb --fsys-tarfile "$0" | tar --extract --file=- --keep-directory-symlink'
_AR_START, _AR_HEADER = 8, 60


def has_apt() -> bool:
    return bool(shutil.which("apt-get", path=_PATH))


def require_kernel_source() -> None:
    if given := os.environ.get(GIVEN):
        if not any(Path(given).glob("*.deb")):
            raise SandboxError(f"{GIVEN} is {given}, which holds no .deb file; unset it, {_BY_HAND}")
    elif not has_apt():
        raise SandboxError(f"a virtual machine needs a kernel, which apt-get fetches; use a host with it, {_BY_HAND}")


def fetch_kernel(scratch: Path) -> list[Path]:
    require_kernel_source()
    if given := os.environ.get(GIVEN):
        return sorted(Path(given).glob("*.deb"))
    return _fetch(scratch, _download_kernel, "kernel", _BY_HAND)


def unpack_qemu(folder: Path) -> None:
    unpack(folder, ["qemu-system-x86"], "QEMU", "or put QEMU on PATH")


def unpack(folder: Path, names: Sequence[str], what: str, otherwise: str) -> None:
    """Unpacks the packages, and all that they depend on. A link to a folder, such as /bin, stays a link."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for package in _fetch(Path(scratch), partial(_download_whole, names), what, otherwise):
            _run(folder, "sh", "-c", _EXTRACT, str(package))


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

    from crossver.domain.compression import zstd

    try:
        return (
            lzma.decompress(data) if name.endswith(".xz") else zstd.decompress(data) if name.endswith(".zst") else data
        )
    except (lzma.LZMAError, zstd.ZstdError) as error:
        raise ValueError(error) from None


def _fetch(scratch: Path, download: Callable[[Path, Sequence[str]], None], what: str, otherwise: str) -> list[Path]:
    options = [f"-oDir::Cache={scratch}", f"-oDir::Cache::Archives={scratch}", "-oDebug::NoLocking=1"]
    (scratch / "lists/partial").mkdir(parents=True)
    try:
        try:
            download(scratch, options)
        except SandboxError:
            # The machine's lists of packages may be old or missing, and only root may renew those.
            options.append(f"-oDir::State::Lists={scratch}/lists")
            # One unreachable repository fails the update, though another may have what is wanted.
            with suppress(SandboxError):
                _run(scratch, "apt-get", *options, "update")
            download(scratch, options)
    except SandboxError as error:
        raise SandboxError(
            f"the virtual machine's {what} cannot be fetched: {error}; check apt's settings, {otherwise}"
        ) from None
    return sorted(scratch.glob("*.deb"))


def _download_kernel(scratch: Path, options: Sequence[str]) -> None:
    names, parts = [_BUSYBOX], list(_KERNELS)
    while parts:
        found = _PART_OF_KERNEL.findall(_run(scratch, "apt-cache", *options, "depends", *parts))
        names += (parts := [name for name in dict.fromkeys(found) if name not in names])
    _run(scratch, "apt-get", *options, "download", *names)


def _download_whole(names: Sequence[str], scratch: Path, options: Sequence[str]) -> None:
    """Takes nothing as installed, since hosts that share the cache may have different libraries."""
    install = ("install", "--download-only", "--yes", "--no-install-recommends", *names)
    _run(scratch, "apt-get", *options, "-oDir::State::Status=/dev/null", *install)


def _run(folder: Path, *argv: str) -> str:
    environment = {**os.environ, "PATH": _PATH, "LC_ALL": "C"}
    try:
        done = subprocess.run(
            argv, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise SandboxError(f"{argv[0]} did not end in {_SECONDS} s") from None
    if done.returncode == -signal.SIGINT:
        raise StoppedError(f"{argv[0]} was interrupted")
    if done.returncode:
        raise SandboxError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return done.stdout.decode(errors="replace")
