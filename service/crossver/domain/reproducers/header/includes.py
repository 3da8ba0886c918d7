"""Reads a header's `include` list, and holds the rule for an included file's path, wherever the file comes from."""

import codecs
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import TypeAlias

from crossver.domain.errors import InputError, MissingFileError
from crossver.domain.reproducers.model import Include
from crossver.domain.text.quoting import is_plain, quoted
from crossver.domain.toml.values import Value

MAX_INCLUDED_FILES = 10_000
MAX_INCLUDED_BYTES = 32 * 2**20
MAX_INCLUDE_DEPTH = 32
MAX_INCLUDE_PATH_BYTES = 1024
MAX_FILE_NAME_BYTES = 255
MAX_LINK_BYTES = 4095

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

IncludeReader: TypeAlias = Callable[[str], Iterable[Include]]
"""Returns the files at a normalised relative path. `gather` adds the file and line to any InputError it raises."""


def gather(value: Value, read: IncludeReader) -> tuple[Include, ...]:
    found: dict[str, Include] = {}
    files = size = 0
    for item in value.distinct():
        name = item.line()
        try:
            for include in read(normalised(name)):
                _check_script_encoding(include)
                found[include.path] = include
                files, size = files + 1, size + len(include.content)
                check_total(files, size)
        except InputError as error:
            item.refuse(f"cannot include {quoted(name)}: {error}")
    # Sorted, so that neither the header's order nor a folder's is part of the revision.
    return tuple(found[path] for path in sorted(found))


def check_total(files: int, size: int, remedy: str = "") -> None:
    if files > MAX_INCLUDED_FILES:
        raise InputError(f"that makes over {MAX_INCLUDED_FILES:,} files; {remedy or 'include fewer, or an archive'}")
    if size > MAX_INCLUDED_BYTES:
        remedy = remedy or 'let "setup" make large data'
        raise InputError(f"that makes over {MAX_INCLUDED_BYTES >> 20} MiB; {remedy}")


def check_paths(paths: Collection[str]) -> None:
    for path in paths:
        if fault := path_fault(path):
            raise InputError(f"the included file {quoted(path)} {fault}")
        if any(str(folder) in paths for folder in PurePosixPath(path).parents):
            raise InputError(f"the included path {quoted(path)} lies under another included file")


def path_fault(path: str) -> str | None:
    """Says why an included file cannot have this path, as the rest of a sentence that starts with the path."""
    if not is_plain(path):
        return "has a name that is not UTF-8, or cannot be printed; rename it"
    names = path.split("/")
    if any(name in ("", ".", "..") for name in names):
        return 'has a path that is not a plain, relative one; write one like "data/input.txt"'
    if path.count("/") >= MAX_INCLUDE_DEPTH:
        return f"lies over {MAX_INCLUDE_DEPTH} levels deep; move it up, or include an archive"
    if len(path.encode()) > MAX_INCLUDE_PATH_BYTES:
        return f"has a path of over {MAX_INCLUDE_PATH_BYTES:,} bytes; shorten it, or include an archive"
    if any(len(name.encode()) > MAX_FILE_NAME_BYTES for name in names):
        return f"has a name of over {MAX_FILE_NAME_BYTES} bytes; shorten it"
    return None


def reader_of(files: Sequence[Include], where: str) -> IncludeReader:
    """Checks files that came with their script, in a request or a bundle, and returns a reader for them."""
    if len(files) > MAX_INCLUDED_FILES:
        raise InputError(f"{where}: it includes over {MAX_INCLUDED_FILES:,} files; include fewer, or an archive")
    try:
        check_paths({file.path for file in files})
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    for link in (file for file in files if file.link):
        if not 0 < len(link.content) <= MAX_LINK_BYTES or b"\0" in link.content:
            raise InputError(f"{where}: the included link {quoted(link.path)} does not hold a path")

    def read(name: str) -> list[Include]:
        if not (found := [file for file in files if name in (".", file.path) or file.path.startswith(f"{name}/")]):
            raise MissingFileError('it was not sent; add it to "includes"')
        return found

    return read


def _check_script_encoding(include: Include) -> None:
    """Refuses an included script that has CRLF line ends or a byte order mark.

    Such a script fails on every version, and as an epilog it drains the node. Repairing it silently could hide the bug
    under test.
    """
    line = include.content[:4096].partition(b"\n")[0]
    mark = next((mark for mark in _BYTE_ORDER_MARKS if line.startswith(mark)), b"")
    is_script = include.path.lower().endswith(".sh") or line[len(mark) :].replace(b"\0", b"").startswith(b"#!")
    if is_script and (mark or b"\r" in line):
        raise InputError(
            f"the script {quoted(include.path)} has {'a byte order mark' if mark else 'CRLF or CR line ends'}; "
            'save it as plain UTF-8 with LF, or if that is under test, let "setup" write it'
        )


def normalised(name: str) -> str:
    path = PurePosixPath(name)
    if not name:
        raise InputError("the name is empty; name a file or folder beside the script")
    if path.is_absolute():
        raise InputError("the path is absolute; copy the file beside the script, and name it from there")
    if ".." in path.parts:
        raise InputError('".." could leave the script\'s folder; copy the file beside the script')
    return str(path)
