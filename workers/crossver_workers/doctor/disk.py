"""Checks that the cache's file system has enough space and the features that builds need."""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crossver.domain.doctor import Check, CheckState
from crossver.domain.errors import CrossverError
from crossver.domain.text.quoting import sized
from crossver_workers.id_mapping import id_range
from crossver_workers.images.backends.folder.namespace import Namespace
from crossver_workers.images.building import host
from crossver_workers.images.cache.staging import LOCK, locked_if_free

_ONE_IMAGE = 1 << 30
_ALL_IMAGES = 5 << 30
_FILES_OF_AN_IMAGE = 20_000
_RENAMES = 200
_CONTENT = b"x" * 4096


@contextmanager
def scratch(cache: Path) -> Iterator[Path]:
    """Yields a temporary folder in the cache or, if there is no cache yet, in its nearest existing parent."""
    with tempfile.TemporaryDirectory(prefix=".crossver-doctor-", dir=_nearest(cache)) as folder:
        yield Path(folder)


def space(cache: Path) -> Iterator[Check]:
    folder = _nearest(cache)
    free, files = shutil.disk_usage(folder).free, os.statvfs(folder)
    # A file system that creates inodes on demand reports a total of zero.
    few_files = bool(files.f_files) and files.f_favail < _FILES_OF_AN_IMAGE
    detail = f"{sized(free)}{f' and {files.f_favail:,} inodes' if few_files else ''} free in {folder}"
    remedy = 'free some space, for example with "crossver targets gc", or set CROSSVER_CACHE to a larger disk'
    if free < _ONE_IMAGE or few_files:
        yield Check("cache's disk", CheckState.FAILED, f"{detail}, too little to build an image", remedy)
    elif free < _ALL_IMAGES:
        yield Check(
            "cache's disk", CheckState.WARNING, f"{detail}, which may not be enough for all default images", remedy
        )
    else:
        yield Check("cache's disk", CheckState.OK, f"{detail}; a quota may leave less")


def rename(cache: Path) -> Iterator[Check]:
    with scratch(cache) as folder:
        (folder / "staging").mkdir()
        (folder / "staging/file").write_bytes(_CONTENT)
        (folder / "staging").rename(folder / "published")
        file, done = folder / "published/file", folder / "done"

        def always_whole() -> bool:
            while file.read_bytes() == _CONTENT:
                if done.exists():
                    return True
            return False

        with _in_another_process(always_whole) as verdict:
            for _ in range(_RENAMES):
                (folder / "next").write_bytes(_CONTENT)
                (folder / "next").replace(file)
            done.touch()
            if not verdict():
                raise CrossverError("another process found a file missing or partial while it was replaced")
    yield Check("atomic rename", CheckState.OK, f"another process never saw a partial file during {_RENAMES} renames")


def links(cache: Path) -> Iterator[Check]:
    with scratch(cache) as folder:
        (folder / "one").touch()
        (folder / "hard").hardlink_to(folder / "one")
        (folder / "soft").symlink_to("hard")
        if not (folder / "soft").samefile(folder / "one"):
            raise CrossverError("this file system makes copies in place of links")
    yield Check("hard links", CheckState.OK, "hard and symbolic links can be made")


def execution(cache: Path) -> Iterator[Check]:
    with scratch(cache) as folder:
        (program := folder / "program").write_text("#!/bin/sh\n")
        program.chmod(0o700)
        try:
            subprocess.run([program], check=True)
        except PermissionError:
            raise CrossverError("a program in the cache is not allowed to run") from None
    yield Check("exec", CheckState.OK, "a program in the cache runs")


def ownership(cache: Path) -> Iterator[Check]:
    """An image's files belong to subordinate ids, which the server of a network file system knows nothing of."""
    with scratch(cache) as private, (private / LOCK).open("wb") as lock:
        (folder := private / "build").mkdir()
        try:
            host.require_tools()
            namespace = Namespace(id_range(), folder, lock.fileno())
            namespace.run(["true"], lambda _: None, threading.Event())
        except CrossverError:
            yield Check("chown", CheckState.UNMEASURED, "trying it needs a user namespace and a subuid range")
            return
        namespace.prepare_folder(threading.Event())
    yield Check("chown", CheckState.OK, "a build can give files in the cache to subordinate ids")


def locking(cache: Path) -> Iterator[Check]:
    yield Check(
        "locks between hosts",
        CheckState.UNMEASURED,
        "checking this needs two hosts, and it matters only if they share the cache",
        "give each host a CROSSVER_CACHE of its own, unless the file system is known to honour flock between them",
    )
    with scratch(cache) as recipe_folder:

        def is_free() -> bool:
            with locked_if_free(recipe_folder) as lock:
                return lock is not None

        def other_takes_it() -> bool:
            with _in_another_process(is_free) as verdict:
                return verdict()

        # A build takes an exclusive lock on its recipe folder, and runs take shared locks on a generation.
        for kind in (fcntl.LOCK_EX, fcntl.LOCK_SH):
            with (recipe_folder / LOCK).open("a+b") as file:
                fcntl.flock(file, kind | fcntl.LOCK_NB)
                if other_takes_it():
                    raise CrossverError("two processes held one lock at once")
            if not other_takes_it():
                raise CrossverError("a lock that was released cannot be taken")
    yield Check("locking", CheckState.OK, "a lock keeps a second process out, until it is released")


@contextmanager
def _in_another_process(question: Callable[[], bool]) -> Iterator[Callable[[], bool]]:
    """Yields a function that waits for the answer. An exception counts as False."""
    if not (pid := os.fork()):
        try:
            os._exit(0 if question() else 1)
        finally:
            os._exit(1)
    statuses: list[int] = []

    def verdict() -> bool:
        statuses.append(os.waitpid(pid, 0)[1])
        return statuses == [0]

    try:
        yield verdict
    finally:
        if not statuses:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.exists(path))
