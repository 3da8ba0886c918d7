"""Reads a plain root file system from a folder or a tar."""

import os
import stat
import tarfile
import threading
from pathlib import Path

from crossver.domain.text.quoting import quoted
from crossver_workers.images.origins.streams import BadOriginError, CheckedStream, codec_of, members, opened
from crossver_workers.images.origins.tree import FileTree

_MOUNT_POINTS = ("dev", "proc", "sys")
_KINDS = {stat.S_IFREG: tarfile.REGTYPE, stat.S_IFDIR: tarfile.DIRTYPE, stat.S_IFLNK: tarfile.SYMTYPE}


def read(path: Path, tree: FileTree, scratch: Path, stop: threading.Event) -> None:
    if path.is_dir():
        _read_folder(path.resolve(), tree, scratch)
    else:
        _read_tar(path, tree, stop)
    if (tree.has("oci-layout") or tree.has("manifest.json")) and not (tree.has("bin") or tree.has("usr")):
        kind = "oci" if path.is_dir() else "oci-archive" if tree.has("oci-layout") else "docker-archive"
        raise BadOriginError(f'is an image, not a root file system; give it as image = "{kind}:{path}"')


def _read_tar(path: Path, tree: FileTree, stop: threading.Event) -> None:
    with opened(path) as file:
        codec, top = codec_of(file), (0, 0)
        for member, content in members(CheckedStream(codec(file) if codec else file, stop), layer=False):
            if member.name == ".":
                top = (member.uid, member.gid)
            tree.add(_rooted(member, top), content)


def _read_folder(root: Path, tree: FileTree, scratch: Path) -> None:
    owner, own_files = root.stat(), scratch.stat()
    first_names: dict[tuple[int, int], str] = {}
    waiting = [""]
    while waiting:
        name = waiting.pop()
        path = root / name
        try:
            facts = path.lstat()
            member = _rooted(_member(name, path, facts), (owner.st_uid, owner.st_gid))
            if member.isdir() and name not in _MOUNT_POINTS and not os.path.samestat(facts, own_files):
                waiting += [os.path.join(name, below) for below in os.listdir(path)]
            if member.isreg() and (first := first_names.setdefault((facts.st_dev, facts.st_ino), name)) != name:
                member.type, member.linkname = tarfile.LNKTYPE, first
            content = open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") if member.isreg() else None  # noqa: SIM115
        except OSError as error:
            raise BadOriginError(
                f"cannot be read at {quoted(name or '.')}: {error.strerror}; have its owner pack it as a tar"
            ) from None
        try:
            tree.add(member, content)
        finally:
            if content:
                content.close()


def _member(name: str, path: Path, facts: os.stat_result) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.type = _KINDS.get(stat.S_IFMT(facts.st_mode), tarfile.FIFOTYPE)
    member.mode, member.uid, member.gid, member.mtime = facts.st_mode, facts.st_uid, facts.st_gid, facts.st_mtime
    member.linkname = os.readlink(path) if member.issym() else ""
    return member


def _rooted(member: tarfile.TarInfo, top: tuple[int, int]) -> tarfile.TarInfo:
    """Maps the top folder's owner to root, because an ordinary user cannot create files that root owns."""
    member.uid = 0 if member.uid == top[0] else member.uid
    member.gid = 0 if member.gid == top[1] else member.gid
    return member
