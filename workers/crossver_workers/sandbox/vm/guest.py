"""Sets up what the guest boots from: a kernel, a disk with its modules, and an initramfs with BusyBox."""

import os
import re
import stat
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event

from crossver.domain.errors import SandboxError
from crossver_workers import erofs
from crossver_workers.made_once import made_once
from crossver_workers.sandbox.vm import packages

SHELL = Path(__file__).with_name("shell")
IN_CACHE = "vm"

_FOLDER = "guest-1"
"""Raise the number when `_assemble` makes something else."""
_BOOT_MODULES = ("virtio_pci", "virtio_blk", "virtio_console", "virtio_rng", "crc32c_generic", "erofs")
"""These reach the disk that has the other modules."""
_MODULE = re.compile(r"(?:/usr)?/lib/modules/([^/]+)/.*/([^/]+)\.ko(?:\.xz|\.zst)?")
_FILE, _FOLDER_MODE = stat.S_IFREG | 0o755, stat.S_IFDIR | 0o755


@dataclass(frozen=True, slots=True)
class Guest:
    folder: Path

    @property
    def kernel(self) -> Path:
        return self.folder / "vmlinuz"

    @property
    def modules(self) -> Path:
        return self.folder / "modules.erofs"

    @property
    def release(self) -> str:
        return (self.folder / "release").read_text(encoding="utf-8")

    def initramfs(self) -> bytes:
        return (self.folder / "initramfs").read_bytes() + scripts()


def guest_in(folder: Path) -> Guest:
    """The guest may not have been set up yet."""
    return Guest(folder / _FOLDER)


def set_up(folder: Path, stop: Event) -> Guest:
    return Guest(made_once(folder / _FOLDER, _assemble, stop))


@cache
def scripts() -> bytes:
    places = {"init": "init.sh", "bin/cell.sh": "cell.sh", "watcher.awk": "watcher.awk"}
    return _cpio((place, _FILE, (SHELL / name).read_bytes()) for place, name in places.items())


def _assemble(folder: Path) -> None:
    folder.mkdir()
    guest, kernels, busybox, modules = Guest(folder), {}, b"", dict[str, bytes]()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for package in packages.fetch_kernel(Path(scratch).absolute()):
            for path, content in packages.files_in(package):
                if found := _MODULE.fullmatch(path):
                    modules[found[2].replace("-", "_")] = packages.unpacked(path, content)
                elif path.startswith("/boot/vmlinuz-"):
                    kernels[path.removeprefix("/boot/vmlinuz-")] = content
                elif path.endswith("/bin/busybox"):
                    busybox = content
    if len(kernels) != 1 or not busybox or not modules:
        found_here = f"{len(kernels)} kernels, {len(modules)} modules and {'a' if busybox else 'no'} BusyBox"
        raise SandboxError(f"the virtual machine's packages hold {found_here}; give one of each in {packages.GIVEN}")
    [(release, kernel)] = kernels.items()
    needs = {name: _values(content, b"depends") for name, content in modules.items()}
    at_boot = [name for name in _BOOT_MODULES if name in modules]
    early = _module_files({name: modules[name] for name in _with_needed(at_boot, needs)}, needs)
    initramfs = [
        *((name, _FOLDER_MODE, b"") for name in ("bin", "lib", "lib/modules", f"lib/modules/{release}")),
        *((f"lib/modules/{release}/{name}", _FILE, content) for name, content in early.items()),
        ("bin/busybox", _FILE, busybox),
        ("bin/sh", stat.S_IFLNK | 0o777, b"busybox"),
        ("boot-modules", _FILE, "".join(f"{name}\n" for name in at_boot).encode()),
    ]
    guest.kernel.write_bytes(kernel)
    (folder / "release").write_text(release, encoding="utf-8")
    (folder / "initramfs").write_bytes(_cpio(initramfs))
    with guest.modules.open("wb") as file:
        writer = erofs.Writer(file)
        for name, content in _module_files(modules, needs).items():
            writer.add(f"/{release}/{name}", erofs.Inode(_FILE), content)
        writer.finish()
    for made in folder.iterdir():
        with made.open("rb") as written:
            os.fsync(written.fileno())


def _values(module: bytes, key: bytes) -> list[str]:
    return [value.decode() for value in re.findall(rb"\0%s=([ -~]+)(?=\0)" % key, module)]


def _with_needed(names: Iterable[str], needs: Mapping[str, list[str]]) -> list[str]:
    """Lists each module before those that it needs, as modules.dep does."""
    found = []
    for name in filter(needs.__contains__, names):
        found += [name, *_with_needed(",".join(needs[name]).replace("-", "_").split(","), needs)]
    return list(dict.fromkeys(reversed(found)))[::-1]


def _module_files(modules: Mapping[str, bytes], needs: Mapping[str, list[str]]) -> dict[str, bytes]:
    """Adds the indexes that depmod would write when the package is installed."""
    depends = (f"{name}.ko:{''.join(f' {each}.ko' for each in _with_needed([name], needs)[1:])}\n" for name in modules)
    # An alias with a colon names hardware, which the guest lacks, and modprobe would read thousands of them.
    aliases = (
        f"alias {alias} {name}\n"
        for name, content in modules.items()
        for alias in _values(content, b"alias")
        if ":" not in alias
    )
    return {
        **{f"{name}.ko": content for name, content in modules.items()},
        "modules.dep": "".join(depends).encode(),
        "modules.alias": "".join(aliases).encode(),
    }


def _cpio(entries: Iterable[tuple[str, int, bytes]]) -> bytes:
    """Writes the "newc" format. The kernel reads several such archives in a row."""
    archive = bytearray()
    for name, mode, content in (*entries, ("TRAILER!!!", 0, b"")):
        fields = (0, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
        for part in (f"070701{''.join(f'{field:08x}' for field in fields)}{name}\0".encode(), content):
            archive += part
            archive += bytes(-len(archive) % 4)
    return bytes(archive)
