"""Fingerprints the local files that a source is built from, so that a change to them causes a rebuild."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.cache.staging import MARKER

_GONE = "gone"
_HOME_FILES = re.compile(r"crossver\.toml|config\.lock|store\.db([.-].*)?")


def inputs_match(built: Built, source: Source) -> bool:
    """Checks each source in the chain separately, so that one whose files are gone hides no change in another's."""
    made_from = zip(source.chain, (built.inputs, *built.base_inputs), strict=False)
    return all(_matches(fingerprint(each), then) for each, then in made_from)


def _matches(now: str | None, then: str | None) -> bool:
    pairs = zip_longest(now.split(), (then or "").split()) if now else ()
    return all(part in (_GONE, before) for part, before in pairs)


def fingerprint(source: Source) -> str | None:
    """Digests the files' names, sizes and times. Returns None if one is gone, since an image outlives its inputs.

    A root file system and a Containerfile's folder are not searched, because that is too slow before each command.
    For the same reason, a remote repository is not asked whether its ref has moved.
    """
    if source.is_compiled:
        # Each path has a word of its own, so that a deleted archive hides no change in a patch.
        return " ".join(_of_code(source, path) for path in source.code_paths)
    try:
        debs = sorted(Path(source.debs).glob("*.deb")) if source.debs else []
        files = [entry for name in source.files for entry in _entries(Path(name))]
        named = [Path(name) for name in (source.archive, source.rootfs, source.containerfile) if name]
        return None if source.debs and not debs else _of_files([*named, *debs, *files])
    except OSError:
        return None


def _of_code(source: Source, path: str) -> str:
    try:
        if path == source.git:
            from crossver_workers.git_repositories import Repository

            return Repository(path, Path(path), threading.Event()).commit_of(source.ref)
        return _of_files(_entries(Path(path), is_source_code))
    except (OSError, BuildError):
        return _GONE


def _of_files(paths: Iterable[Path]) -> Digest:
    stats = ((os.fsencode(path).hex(), path.stat()) for path in paths)
    return digest_of(canonical([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]))


def is_source_code(path: Path) -> bool:
    """Tells a tree's own files from its history, from what Cargo built in it, and from sockets and pipes."""
    if path.name == ".git" or (path.name == "target" and (path / "CACHEDIR.TAG").exists()):
        return False
    return path.is_file() or path.is_dir() or path.is_symlink()


def _entries(path: Path, searched: Callable[[Path], bool] = Path.is_dir) -> Iterator[Path]:
    """Yields the files under a path, except those that crossver writes.

    Folders are left out, because those writes change their times.
    """
    if not path.is_dir():
        yield path
    config = os.path.realpath(os.path.expanduser(os.environ.get("CROSSVER_CONFIG", "")))
    for above, folders, names in os.walk(os.path.realpath(path)):
        if MARKER in names:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if searched(Path(above, name)))
        for entry in (Path(above, name) for name in sorted(names) if not _HOME_FILES.fullmatch(name)):
            if str(entry) != config and entry.is_file():
                yield entry
