"""Holds an image's files as a tree in memory.

No path of an origin ever reaches this machine's file system: contents wait in one spool, and the tar is written from
the tree, in which only a folder has anything below it. So whatever unpacks that tar stays inside the image.
"""

import hashlib
import os
import posixpath
import stat
import tarfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO

from crossver.domain.digests import Digest, canonical
from crossver.domain.text.quoting import quoted
from crossver_workers.id_mapping import COUNT
from crossver_workers.images.origins.streams import BadOriginError, CheckedStream, Readable, raise_if_stopped

_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"
_MAX_LINKS = 40
_LONGEST_PATH = 4095
_LATEST_TIME = 8**11 - 1


@dataclass(frozen=True, slots=True, eq=False)
class _Inode:
    """Hard links to the same file share one inode."""

    kind: bytes = tarfile.DIRTYPE
    mode: int = 0o755
    uid: int = 0
    gid: int = 0
    mtime: int = 0
    target: str = ""
    offset: int = 0
    size: int = 0
    digest: Digest = ""


@dataclass(slots=True)
class _Node:
    inode: _Inode
    layer: int
    """This is the last layer that wrote this node or anything below it."""
    children: dict[str, "_Node"] = field(default_factory=dict)


class FileTree:
    def __init__(self, spool: IO[bytes], on_line: Callable[[str], None], stop: threading.Event) -> None:
        self._spool = spool
        self._on_line = on_line
        self._stop = stop
        self._layer = 0
        self._root = _Node(_Inode(), 0)

    @property
    def is_empty(self) -> bool:
        return not self._root.children

    def has(self, name: str) -> bool:
        return name in self._root.children

    def start_layer(self) -> None:
        self._layer += 1

    def add(self, member: tarfile.TarInfo, content: Readable | None) -> None:
        raise_if_stopped(self._stop)
        if "\0" in member.name + member.linkname or max(len(member.name), len(member.linkname)) > _LONGEST_PATH:
            raise BadOriginError(f"has a path that no file can have, at {quoted(member.name)}")
        *parents, name = _parts(member.name)
        if ".." in member.name.split("/"):
            self._on_line(
                f"{quoted(member.name)} is kept inside the image, as {quoted('/'.join(['', *parents, name]))}"
            )
        if not name or any(part.startswith(_WHITEOUT) for part in parents):
            return
        if name.startswith(_WHITEOUT):
            self._white_out(parents, name)
            return
        inode = self._inode(member, content)
        if not (folder := self._folder(parents, make=True)):
            raise BadOriginError(f"has {quoted(member.name)} below a file, or below a loop of links")
        old = folder.children.pop(name, None)
        if inode:
            kept = old.children if old and inode.kind == tarfile.DIRTYPE else {}
            folder.children[name] = _Node(inode, self._layer, kept)

    def write(self, file: IO[bytes]) -> Digest:
        """Writes the tree as a tar, and returns a digest of everything except the times."""
        digest = hashlib.sha256()
        first_names: dict[_Inode, str] = {}
        with tarfile.TarFile(fileobj=file, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as tar:
            for path, inode in self._in_order():
                raise_if_stopped(self._stop)
                member = tarfile.TarInfo(path)
                member.type, member.linkname = inode.kind, inode.target
                member.mode, member.uid, member.gid, member.mtime = inode.mode, inode.uid, inode.gid, inode.mtime
                # Only files stay hard links: some systems follow a symbolic link when they link to it.
                if member.isreg() and (first := first_names.setdefault(inode, path)) != path:
                    member.type, member.linkname = tarfile.LNKTYPE, first
                elif member.isreg():
                    member.size = inode.size
                    self._spool.seek(inode.offset)
                tar.addfile(member, CheckedStream(self._spool, self._stop) if member.isreg() else None)
                facts = [path, member.type.decode(), member.linkname, inode.mode, inode.uid, inode.gid, inode.digest]
                digest.update(canonical(facts))
        return digest.hexdigest()

    def _in_order(self) -> Iterator[tuple[str, _Inode]]:
        waiting = [(".", self._root)]
        while waiting:
            path, node = waiting.pop()
            if len(path) > _LONGEST_PATH:
                raise BadOriginError(f"has a path that no file can have, at {quoted(path)}")
            yield path, node.inode
            start = "" if node is self._root else f"{path}/"
            waiting += [(start + name, node.children[name]) for name in sorted(node.children, reverse=True)]

    def _inode(self, member: tarfile.TarInfo, content: Readable | None) -> _Inode | None:
        # On the host, a setuid file would give any user the ids that own every image.
        mode = member.mode & 0o7777 & ~(stat.S_ISUID if member.isdir() else stat.S_ISUID | stat.S_ISGID)
        uid, gid = (owner if 0 <= owner < COUNT else 0 for owner in (member.uid, member.gid))
        mtime = int(member.mtime) if 0 <= member.mtime <= _LATEST_TIME else 0
        if member.isdir():
            return _Inode(tarfile.DIRTYPE, mode, uid, gid, mtime)
        if member.issym() and member.linkname:
            return _Inode(tarfile.SYMTYPE, 0o777, uid, gid, mtime, member.linkname)
        if member.islnk():
            return self._linked(member)
        if not content:
            self._on_line(f"{quoted(member.name)} is left out: it is no file, folder or link")
            return None
        offset, digest = self._spool.seek(0, os.SEEK_END), hashlib.sha256()
        self._spool.writelines(CheckedStream(content, self._stop, digest.update).chunks())
        return _Inode(
            tarfile.REGTYPE, mode, uid, gid, mtime, "", offset, self._spool.tell() - offset, digest.hexdigest()
        )

    def _linked(self, member: tarfile.TarInfo) -> _Inode | None:
        *parents, name = _parts(member.linkname)
        folder = self._folder(parents, make=False)
        if folder and (node := folder.children.get(name)) and node.inode.kind != tarfile.DIRTYPE:
            return node.inode
        self._on_line(f"{quoted(member.name)} is left out: it links to {quoted(member.linkname)}, no file of the image")
        return None

    def _folder(self, parents: list[str], *, make: bool) -> _Node | None:
        """Follows links as a container would: the image's root is the root, and its own parent."""
        trail, ahead, followed = [self._root], parents[::-1], 0
        while ahead:
            name = ahead.pop()
            if name in ("", ".", ".."):
                if name == ".." and len(trail) > 1:
                    trail.pop()
                continue
            children = trail[-1].children
            if name not in children:
                if not make or name.startswith(_WHITEOUT):
                    return None
                children[name] = _Node(_Inode(), self._layer)
            inode = children[name].inode
            if inode.kind == tarfile.DIRTYPE:
                trail.append(children[name])
            elif inode.kind == tarfile.SYMTYPE and followed < _MAX_LINKS:
                followed += 1
                ahead += inode.target.split("/")[::-1]
                trail = [self._root] if inode.target.startswith("/") else trail
            else:
                return None
        if make:
            for node in trail:
                node.layer = self._layer
        return trail[-1]

    def _white_out(self, parents: list[str], mark: str) -> None:
        """Applies a whiteout, which hides only what lower layers made, wherever it appears in its own layer."""
        if not (folder := self._folder(parents, make=False)):
            return
        names = list(folder.children) if mark == _OPAQUE else [mark.removeprefix(_WHITEOUT)]
        waiting = [(folder, name) for name in names if name in folder.children]
        while waiting:
            parent, name = waiting.pop()
            if (node := parent.children[name]).layer < self._layer:
                del parent.children[name]
            else:
                waiting += [(node, below) for below in node.children]


def _parts(path: str) -> list[str]:
    """Splits a path from the image's root, which `..` cannot leave. The root itself is one empty name."""
    return posixpath.normpath(f"/{path}").lstrip("/").split("/")
