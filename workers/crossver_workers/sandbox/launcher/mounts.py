"""Mounts a cell's file system as a private overlay of its image, with everything writable on one capped tmpfs."""

import os
import stat

from crossver.domain.reproducers.model import User
from crossver_workers.id_mapping import ID_OF, TESTER
from crossver_workers.sandbox.interface import MIB, OTHER_ROOTS, REPORTS, WORK, File, SandboxSpec
from crossver_workers.sandbox.launcher import kernel

DISK = "/tmp"
"""Any folder that every host has would do: only the keeper sees what is mounted on it."""
ROOT = f"{DISK}/root"
REPORTS_SIZE = 64 * MIB

_PLAIN = kernel.NO_SETUID | kernel.NO_DEVICES
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_LINKS = {
    "fd": "/proc/self/fd",
    "stdin": "/proc/self/fd/0",
    "stdout": "/proc/self/fd/1",
    "stderr": "/proc/self/fd/2",
    "ptmx": "pts/ptmx",
}


def build(spec: SandboxSpec, others: list[int]) -> int:
    """Mounts ROOT as an overlay of the current directory, which is the image. Returns the open reports folder."""
    os.umask(0)
    kernel.mount("none", "/", kernel.RECURSIVE | kernel.PRIVATE)
    kernel.mount("proc", "/proc", _PLAIN | kernel.NO_EXEC)
    kernel.mount("tmpfs", DISK, _PLAIN, f"mode=755,size={spec.caps.disk},nr_inodes={spec.caps.files}")
    for name in ("root", "upper", "work", "case", "dev", "cgroup"):
        os.mkdir(f"{DISK}/{name}", 0o755)
    os.mkdir(f"{DISK}/tmp", 0o1777)
    kernel.mount("overlay", ROOT, _PLAIN, f"lowerdir=.,upperdir={DISK}/upper,workdir={DISK}/work,userxattr")
    for number, image in enumerate(others, 1):
        _mount_other_root(number, image)

    # From here an absolute path, or a link in the image, leads into the cell; a relative one starts at DISK.
    os.chdir(DISK)
    os.chroot(ROOT)
    for folder in (WORK, "/tmp", "/dev", "/proc", REPORTS):
        _make_folder(folder, User.ROOT)
    os.chown("case", TESTER, TESTER)
    kernel.bind("case", WORK)
    kernel.bind("tmp", "/tmp")
    kernel.mount("tmpfs", REPORTS, _PLAIN, f"mode=755,size={REPORTS_SIZE},nr_inodes=1024")
    _mount_dev()
    if spec.hosts_cluster:
        _mount_sys()
    for file in spec.files:
        _write(file)
    reports = os.open(REPORTS, os.O_RDONLY | os.O_DIRECTORY)
    os.chroot("..")
    return reports


def _mount_other_root(number: int, image: int) -> None:
    """Only the overlay is under ROOT, so the cell cannot reach the image itself."""
    lower, upper, work = (f"{DISK}/{name}-{number}" for name in ("lower", "upper", "work"))
    for folder in (lower, upper, work):
        os.mkdir(folder, 0o755)
    kernel.attach(image, lower)
    os.close(image)
    # mkdir refuses a link that the image may have there, which would be followed on the host.
    for folder in (*([OTHER_ROOTS] if number == 1 else []), f"{OTHER_ROOTS}/{number}"):
        os.mkdir(ROOT + folder, 0o755)
    kernel.mount("overlay", ROOT + folder, _PLAIN, f"lowerdir={lower},upperdir={upper},workdir={work},userxattr")


def _mount_dev() -> None:
    """Builds /dev here, because bubblewrap's own would be an uncapped tmpfs that `tester` owns."""
    kernel.bind("dev", "/dev")
    for name in _DEVICES:
        os.mknod(f"/dev/{name}", stat.S_IFREG)
        kernel.bind(f"../dev/{name}", f"/dev/{name}")
    for name, target in _LINKS.items():
        os.symlink(target, f"/dev/{name}")
    os.mkdir("/dev/shm", 0o1777)
    os.mkdir("/dev/pts", 0o755)
    kernel.mount("devpts", "/dev/pts", kernel.NO_SETUID | kernel.NO_EXEC, "ptmxmode=666,mode=620,max=64")


def _mount_sys() -> None:
    # A sysfs lists the interfaces of whoever mounts it, so the keeper first leaves the host's network.
    kernel.unshare_network()
    _make_folder("/sys", User.ROOT)
    kernel.mount("sysfs", "/sys", _PLAIN | kernel.NO_EXEC | kernel.READ_ONLY)
    kernel.bind("cgroup", "/sys/fs/cgroup")


def _make_folder(path: str, owner: User) -> None:
    if not os.path.isdir(path):
        _make_folder(os.path.dirname(path), owner)
        os.mkdir(path, 0o755)
        os.chown(path, ID_OF[owner], ID_OF[owner])


def _write(file: File) -> None:
    _make_folder(os.path.dirname(file.path), file.owner)
    with open(file.path, "wb", buffering=0) as opened:
        rest = memoryview(file.content)
        while rest:
            rest = rest[opened.write(rest) :]
        os.fchown(opened.fileno(), ID_OF[file.owner], ID_OF[file.owner])
        os.fchmod(opened.fileno(), file.mode)
