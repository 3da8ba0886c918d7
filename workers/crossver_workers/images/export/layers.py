"""Copies a root's files into a layer, leaving out what the layer below already has."""

import io
import posixpath
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import IO, cast

from crossver_workers.erofs import absolute
from crossver_workers.image_roots import ENVIRONMENT
from crossver_workers.images.origins.streams import Readable

_MADE_BY_AN_ENGINE = ("/.dockerenv", "/dev/")


@dataclass(slots=True)
class Contents:
    """Describes the files that the layers so far add up to."""

    facts: dict[str, tuple[object, ...]] = field(default_factory=dict)
    """The keys are absolute paths. A layout only adds and removes files, so their bytes need no comparing."""
    environment: str = ""
    """This is the text of the file that cells read their environment from."""


def copy_changes(
    members: Iterable[tuple[tarfile.TarInfo, Readable | None]], below: Contents, layer: tarfile.TarFile
) -> Contents:
    now, folders = Contents(), {"/"}
    for member, content in members:
        path = absolute(member.name)
        if path == "/" or path.startswith(_MADE_BY_AN_ENGINE) or member.isdev():
            continue
        # An engine would prefer names to ids, and those come from this machine's accounts.
        member.name, member.uname, member.gname = path[1:], "", ""
        if member.islnk():
            member.linkname = absolute(member.linkname)[1:]
        if member.isdir():
            folders.add(path)
        if content and path == ENVIRONMENT:
            content = io.BytesIO(content.read(member.size))
            now.environment = content.getvalue().decode(errors="replace")
        facts = member.type, member.linkname, member.mode, member.uid, member.gid, member.size, member.mtime
        now.facts[path] = facts
        # A folder that a layer only implies would lose its owner and its mode.
        if member.isdir() or path == ENVIRONMENT or facts != below.facts.get(path):
            layer.addfile(member, cast(IO[bytes] | None, content))
    for path in sorted(below.facts.keys() - now.facts.keys()):
        folder, name = posixpath.split(path)
        if folder in folders:
            layer.addfile(tarfile.TarInfo(posixpath.join(folder[1:], f".wh.{name}")))
    return now
