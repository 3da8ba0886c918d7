"""Reads the files that a reproducer includes. It is untrusted, so nothing outside its folder may be read."""

import os
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from crossver.domain.errors import InputError, MissingFileError, did_you_mean
from crossver.domain.reproducers.header.includes import MAX_INCLUDED_BYTES, MAX_INCLUDED_FILES, path_fault
from crossver.domain.reproducers.model import Include
from crossver.domain.sites.secrets import is_key_file
from crossver.domain.text.quoting import quoted


def read_includes(folder: Path, name: str, site: str | None = None) -> Iterator[Include]:
    """Yields the named file, or the files in the named folder. It is lazy, so a limit can stop it early.

    `site` is the path of a site's folder. Nobody named its files one by one, so no link may leave it, or lead to a key.
    """
    root = Path(os.path.realpath(folder))
    site_root = site and Path(os.path.realpath(root / as_on_disk(root, site)))
    start = root / as_on_disk(root, name)
    waiting: list[tuple[PurePosixPath, tuple[Path, ...]]] = [(PurePosixPath(name), ())]
    files = folders = 0
    while waiting:
        path, above = waiting.pop()
        thing = quoted(str(path)) if above else "it"
        if str(path) != "." and (fault := path_fault(str(path))):
            raise InputError(f"{thing} {fault}")
        real = Path(os.path.realpath(start / path.relative_to(name)))
        if site_root and (not real.is_relative_to(site_root) or (real.name != path.name and is_key_file(real.name))):
            raise InputError(f"{thing} is a symbolic link to a key, or out of the site's folder; put a copy there")
        if not real.is_relative_to(root):
            raise InputError(f"{thing} leaves the script's folder by a symbolic link; put a copy there instead")
        try:
            mode = real.lstat().st_mode
            if stat.S_ISREG(mode):
                files += 1
                yield Include(str(path), content_of_file(real), executable=bool(mode & stat.S_IXUSR))
            elif real in above or stat.S_ISLNK(mode):
                raise InputError(f"{thing} is a loop of symbolic links; remove the link")
            elif not stat.S_ISDIR(mode):
                raise InputError(f"{thing} is a device, a pipe or a socket; include only files and folders")
            elif (folders := folders + 1) > MAX_INCLUDED_FILES:
                raise InputError(f"it holds over {MAX_INCLUDED_FILES:,} folders; include fewer, or an archive")
            else:
                waiting += [(path / child, (*above, real)) for child in sorted(os.listdir(real), reverse=True)]
        except (FileNotFoundError, NotADirectoryError):
            raise MissingFileError(f"{thing} does not exist{_hint(root, real)}") from None
        except OSError as error:
            raise InputError(f"{thing} cannot be read ({error.strerror}); check its path and permissions") from None
    if not files:
        raise MissingFileError('the folder holds no files; let "setup" make it instead')


def as_on_disk(folder: Path | str, name: str) -> str:
    """Returns the spelling of this name that exists on disk.

    macOS stores accents apart from their letters, so two names can look the same and still differ.
    """
    spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    return next((each for each in spellings if os.path.lexists(os.path.join(folder, each))), name)


def content_of_file(path: Path) -> bytes:
    # The flags keep a link or a pipe, swapped in since the check, from being followed or waited for.
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(MAX_INCLUDED_BYTES + 1)


def _hint(root: Path, missing: Path) -> str:
    try:
        beside = [str(path.relative_to(root)) for path in missing.parent.iterdir() if path.name.isprintable()]
    except OSError:
        beside = []
    return did_you_mean(str(missing.relative_to(root)), beside) or "; put it beside the script"
