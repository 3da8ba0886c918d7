"""Reads the files of the checkout around a reproducer. git says which they are, so `.gitignore` is honoured."""

import os
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from crossver.app.reproducers.includes import as_on_disk, content_of_file
from crossver.domain.errors import InputError, MissingFileError, did_you_mean
from crossver.domain.reproducers.header.framing import opens_a_header
from crossver.domain.reproducers.header.includes import path_fault
from crossver.domain.reproducers.model import Include, Script
from crossver.domain.text.quoting import printable, quoted, visible

_LIST = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_NO_HOOK = ("-c", "core.fsmonitor=")
"""A repository's own settings could otherwise name a program for git to run."""


def read_checkout(script: Path, name: str, site: str = "") -> Iterator[Include]:
    """Yields the files at or under a path from the checkout's top. It is lazy, so a limit can stop it early.

    Reproducers are left out, or else editing a title, or accepting an outcome, would make every outcome stale. So is
    the folder of the header's `site`, whose files go into the record only without their secrets.
    """
    top = _top_of(script.parent)
    paths, wanted = _paths_in(top), as_on_disk(top, name)
    chosen = [path for path in paths if wanted in (".", path) or path.startswith(f"{wanted}/")]
    if site:
        folder = Path(os.path.realpath(script.parent / as_on_disk(script.parent, site)))
        chosen = [path for path in chosen if not (top / path).is_relative_to(folder)]
    found = False
    for file in filter(None, (_read(top, path) for path in chosen)):
        if not (top / file.path == script or (file.path.lower().endswith(".sh") and opens_a_header(file.content))):
            found = True
            yield file
    if not found:
        hint = did_you_mean(name[:200], {path.partition("/")[0] for path in paths if path.isprintable()})
        where = f" at {quoted(name)}{hint}" if name != "." else " besides reproducers"
        raise MissingFileError(f"{printable(str(top))} has no file that git does not ignore{where}")


def names_beside(path: Path, script: Script) -> Iterator[str]:
    """Yields the paths of a script's includes from its own folder, which may lie below its checkout's top."""
    folder = path.resolve().parent
    below = f"{folder.relative_to(_top_of(folder))}/" if script.checkout else "./"
    return (each.path.removeprefix(below) for each in script.includes if below == "./" or each.path.startswith(below))


def _top_of(folder: Path) -> Path:
    """Outside a repository, as in an unpacked release, the script's own folder is the checkout."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def _paths_in(top: Path) -> list[str]:
    if (top / ".git").exists():
        listed = _git(top, *_NO_HOOK, *_LIST)
    else:
        with tempfile.TemporaryDirectory() as empty:
            _git(Path(empty), "init", "--quiet", "--bare")
            listed = _git(top, f"--git-dir={empty}", "--work-tree=.", *_LIST)
    paths = set()
    for path in (each.rstrip("/") for each in listed.split("\0") if each):
        inner = top / path
        # git lists a submodule, or any other repository inside, as one entry.
        if not inner.is_symlink() and (inner / ".git").exists() and inner.resolve().parent.is_relative_to(top):
            paths |= {f"{path}/{below}" for below in _paths_in(inner.resolve())}
        else:
            paths.add(path)
    return sorted(paths)


def _git(folder: Path, *words: str) -> str:
    # A hook's variables would name another repository. The ceiling keeps a broken one from standing for its parent.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name}
    environment["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    try:
        done = subprocess.run(["git", *words], cwd=folder, env=environment, input=b"", capture_output=True)
    except FileNotFoundError:
        raise InputError("this machine lacks git; on Debian or Ubuntu: sudo apt-get install git") from None
    if done.returncode:
        cause = " ".join(os.fsdecode(done.stderr).split()).removeprefix("fatal: ")
        raise InputError(f"git cannot read {printable(str(folder))}: {visible(cause, 400)}")
    return os.fsdecode(done.stdout)


def _read(top: Path, path: str) -> Include | None:
    """Returns None for what git lists but is not there to copy, such as a deleted file or an empty submodule."""
    if fault := path_fault(path):
        raise InputError(f"{quoted(path)} {fault}")
    place = top / path
    try:
        # A tracked folder may have been replaced by a link, which git then lists by itself.
        if place.parent.resolve() != place.parent:
            return None
        mode = place.lstat().st_mode
        if stat.S_ISLNK(mode):
            return Include(path, os.readlink(os.fsencode(place)), link=True)
        return Include(path, content_of_file(place), bool(mode & stat.S_IXUSR)) if stat.S_ISREG(mode) else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"{quoted(path)} cannot be read ({error.strerror}); check its permissions") from None
