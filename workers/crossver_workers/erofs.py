"""Writes and reads a file tree as an uncompressed EROFS image, which a virtual machine mounts as a read-only disk.

That needs no program and no privilege, and costs little more than a copy. Linux's fs/erofs/erofs_fs.h has the format.
"""

import os
import posixpath
import shutil
import stat
import struct
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

_BLOCK = 4096
_MAGIC, _SUPERBLOCK_AT = 0xE0F5E1E2, 1024
_SUPERBLOCK = struct.Struct("<IIIBBHQQIII")
_INODE = struct.Struct("<HHHHQIIIIQII16x")
_ENTRY = struct.Struct("<QHBx")
_EXTENDED_AND_PLAIN = 1
_SLOTS_PER_INODE = 2
_KINDS = {tarfile.DIRTYPE: stat.S_IFDIR, tarfile.SYMTYPE: stat.S_IFLNK, tarfile.FIFOTYPE: stat.S_IFIFO}
_ENTRY_TYPES = {stat.S_IFREG: 1, stat.S_IFDIR: 2, stat.S_IFIFO: 5, stat.S_IFLNK: 7}


@dataclass(slots=True, eq=False)
class Inode:
    mode: int
    uid: int = 0
    gid: int = 0
    mtime: int = 0
    size: int = 0
    block: int = 0


class Writer:
    """Appends each file's content as it comes. `finish` then adds the folders and the inodes."""

    def __init__(self, file: IO[bytes], inodes: dict[str, Inode] | None = None) -> None:
        """To change an image, pass what `read` found in it."""
        self._file = file
        file.seek(0, os.SEEK_END)
        self.inodes = inodes or {"/": Inode(stat.S_IFDIR | 0o755)}
        """The keys are absolute paths, and a folder comes before what it holds. Hard links share one value."""

    def add(self, path: str, inode: Inode, content: IO[bytes] | bytes = b"") -> None:
        folder = posixpath.dirname(path)
        if folder not in self.inodes:
            self.add(folder, Inode(stat.S_IFDIR | 0o755))
        self.inodes[path] = inode
        if content:
            inode.block, inode.size = self._append(content)

    def add_tar(self, stream: IO[bytes]) -> set[str]:
        """Leaves out devices, since a sandbox brings its own. Returns the folders that the tar lists."""
        folders = set()
        with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
            for entry in archive:
                kind = stat.S_IFREG if entry.isfile() else _KINDS.get(entry.type)
                if entry.isdir():
                    folders.add(absolute(entry.name))
                if entry.islnk() and (linked := self.inodes.get(absolute(entry.linkname))):
                    self.add(absolute(entry.name), linked)
                elif kind:
                    inode = Inode(kind | stat.S_IMODE(entry.mode), entry.uid, entry.gid, max(0, int(entry.mtime)))
                    content = archive.extractfile(entry) if entry.isfile() else None
                    self.add(absolute(entry.name), inode, content or os.fsencode(entry.linkname))
        return folders

    def finish(self) -> None:
        """Leaves out whatever lay in a folder that has been removed or replaced."""
        listings = {"/": dict.fromkeys((b".", b".."), self.inodes["/"])}
        for path, inode in self.inodes.items():
            folder, name = posixpath.split(path)
            if name and folder in listings:
                listings[folder][os.fsencode(name)] = inode
                if stat.S_ISDIR(inode.mode):
                    listings[path] = {b".": inode, b"..": self.inodes[folder]}
        links = Counter(inode for listing in listings.values() for inode in listing.values())
        # The superblock has few bits for the root's number, so that comes first. readdir would skip a number 0.
        numbers = {inode: _SLOTS_PER_INODE * n for n, inode in enumerate(links, 1)}
        for path, listing in listings.items():
            entries = [(name, numbers[inode], inode.mode) for name, inode in sorted(listing.items())]
            self.inodes[path].block, self.inodes[path].size = self._append(_folder(entries))
        packed = (
            _INODE.pack(_EXTENDED_AND_PLAIN, 0, i.mode, 0, i.size, i.block, number, i.uid, i.gid, i.mtime, 0, links[i])
            for i, number in numbers.items()
        )
        table, _ = self._append(b"".join([bytes(_INODE.size), *packed]))
        blocks, _ = self._append(b"")
        self._file.truncate(blocks * _BLOCK)
        self._file.seek(_SUPERBLOCK_AT)
        block_bits = _BLOCK.bit_length() - 1
        self._file.write(
            _SUPERBLOCK.pack(_MAGIC, 0, 0, block_bits, 0, _SLOTS_PER_INODE, len(numbers), 0, 0, blocks, table)
        )
        self._file.flush()

    def _append(self, content: IO[bytes] | bytes) -> tuple[int, int]:
        """Returns the content's first block and its size."""
        block = max(1, -(-self._file.tell() // _BLOCK))
        self._file.write(bytes(block * _BLOCK - self._file.tell()))
        if isinstance(content, bytes):
            self._file.write(content)
        else:
            shutil.copyfileobj(content, self._file)
        return block, self._file.tell() - block * _BLOCK


def read(file: IO[bytes]) -> dict[str, Inode]:
    """Reads only what `Writer` wrote."""
    file.seek(_SUPERBLOCK_AT)
    *_, root, count, _, _, _, table = _SUPERBLOCK.unpack(file.read(_SUPERBLOCK.size))
    file.seek(table * _BLOCK + _INODE.size)
    by_number = {
        number: Inode(mode, uid, gid, mtime, size, block)
        for _, _, mode, _, size, block, number, uid, gid, mtime, _, _ in _INODE.iter_unpack(
            file.read(count * _INODE.size)
        )
    }
    inodes, folders = {"/": by_number[root]}, ["/"]
    for folder in folders:
        for name, number in _entries(_content(file, inodes[folder])):
            if name not in (".", ".."):
                inodes[path := posixpath.join(folder, name)] = by_number[number]
                folders += [path] * stat.S_ISDIR(inodes[path].mode)
    return inodes


def write_tar(file: IO[bytes], stream: IO[bytes], top: str = "") -> None:
    """Packs the whole image, or else what is in the folder `top`."""
    types, first_names = {kind: name for name, kind in _KINDS.items()}, dict[Inode, str]()
    with tarfile.open(fileobj=stream, mode="w|", format=tarfile.GNU_FORMAT) as archive:
        for path, inode in read(file).items():
            if not f"{path}/".startswith(f"{top}/"):
                continue
            entry = tarfile.TarInfo(f".{path.removeprefix(top)}")
            entry.type = types.get(stat.S_IFMT(inode.mode), tarfile.REGTYPE)
            entry.mode, entry.uid, entry.gid, entry.mtime = stat.S_IMODE(inode.mode), inode.uid, inode.gid, inode.mtime
            if entry.issym():
                entry.linkname = os.fsdecode(_content(file, inode))
            elif (first := first_names.setdefault(inode, entry.name)) != entry.name:
                entry.type, entry.linkname = tarfile.LNKTYPE, first
            elif entry.isfile():
                entry.size = inode.size
                file.seek(inode.block * _BLOCK)
            archive.addfile(entry, file if entry.isfile() else None)


def _content(file: IO[bytes], inode: Inode) -> bytes:
    file.seek(inode.block * _BLOCK)
    return file.read(inode.size)


def _entries(folder: bytes) -> Iterator[tuple[str, int]]:
    for start in range(0, len(folder), _BLOCK):
        block = folder[start : start + _BLOCK]
        entries = list(_ENTRY.iter_unpack(block[: _ENTRY.unpack_from(block)[1]]))
        ends = [*(name_at for _, name_at, _ in entries[1:]), len(block)]
        for (number, name_at, _), end in zip(entries, ends, strict=True):
            yield os.fsdecode(block[name_at:end].rstrip(b"\0")), number


def absolute(name: str) -> str:
    return posixpath.normpath(f"/{name.lstrip('/')}")


def _folder(entries: Iterable[tuple[bytes, int, int]]) -> bytes:
    """Each block holds some entries, and then their names."""
    blocks: list[list[tuple[bytes, int, int]]] = []
    room = 0
    for entry in entries:
        if room < _ENTRY.size + len(entry[0]):
            blocks.append([])
            room = _BLOCK
        blocks[-1].append(entry)
        room -= _ENTRY.size + len(entry[0])
    data = bytearray()
    for block in blocks:
        data += bytes(-len(data) % _BLOCK)
        name_at = _ENTRY.size * len(block)
        for name, number, mode in block:
            data += _ENTRY.pack(number, name_at, _ENTRY_TYPES[stat.S_IFMT(mode)])
            name_at += len(name)
        data += b"".join(name for name, _, _ in block)
    return bytes(data)
