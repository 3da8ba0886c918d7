"""Keeps what each header's `build` left, under a digest of everything that went into it."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
from cachetools import LRUCache

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.reproducers.model import Script
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import CleanupResult, Image, Leftover
from crossver_workers.made_once import locked
from crossver_workers.subjects import scripts
from crossver_workers.subjects.builds import BuildResult

logger = logging.getLogger(__name__)

MAX_CACHE_BYTES = 2 << 30
"""Every edit of a project makes new entries, so beyond this the least recently used are removed."""


class BuildCache:
    """Threads and processes may share one. A failure may be chance, so only its own run remembers it."""

    def __init__(self, cache: Path) -> None:
        self._folder = cache / "builds"
        self._failures: LRUCache[tuple[str | None, Digest], BuildResult | BuildError] = LRUCache(64)
        self._lock = threading.Lock()

    def result(
        self,
        script: Script,
        image: Image,
        target: Target,
        build: Callable[[], BuildResult],
        stop: threading.Event,
        run: str | None,
    ) -> BuildResult:
        key = _key(script, image, target)
        path = self._folder / f"{key}.result"
        if kept := _read(path):
            return kept
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Keys share a few lock files, which then never need to be removed.
            with locked(self._folder / f"{key[:2]}.lock", stop):
                return _read(path) or self._build(path, (run, key), build, target)
        except OSError as error:
            remedy = f"check {self._folder}, or set CROSSVER_CACHE to another folder"
            raise BuildError(f'what "build" left cannot be kept ({error.strerror}); {remedy}') from None

    def collect(self, grace: timedelta, *, dry_run: bool) -> Iterator[Leftover]:
        for path, status in self._entries():
            if datetime.now(UTC) - datetime.fromtimestamp(status.st_mtime, UTC) >= grace:
                if not dry_run:
                    path.unlink(missing_ok=True)
                yield Leftover(str(path), CleanupResult.REMOVED)

    def _build(
        self, path: Path, attempt: tuple[str | None, Digest], build: Callable[[], BuildResult], target: Target
    ) -> BuildResult:
        with self._lock:
            result = self._failures.get(attempt)
        if not result:
            logger.warning('running "build" on %s; other rows and later runs reuse it', target)
            try:
                result = build()
            except BuildError as error:
                result = error
        if isinstance(result, BuildResult) and result.archive is not None:
            self._keep(path, result)
            return result
        with self._lock:
            self._failures[attempt] = result
        if isinstance(result, BuildError):
            raise result
        return result

    def _keep(self, path: Path, result: BuildResult) -> None:
        room = MAX_CACHE_BYTES - len(result.archive or b"")
        for other, status in self._entries():
            if (room := room - status.st_size) < 0:
                other.unlink(missing_ok=True)
        unfinished = path.with_suffix(".part")
        with unfinished.open("wb") as file:
            file.write(msgspec.msgpack.encode(result))
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)

    def _entries(self) -> list[tuple[Path, os.stat_result]]:
        """Returns the results, with the most recently used first."""
        found = []
        for path in self._folder.glob("*.result"):
            with suppress(FileNotFoundError):
                found.append((path, path.stat()))
        return sorted(found, key=lambda entry: -entry[1].st_mtime)


def _key(script: Script, image: Image, target: Target) -> Digest:
    files = [(each.path, digest_of(each.content), each.executable, each.link) for each in script.includes]
    method = [digest_of(scripts.shipped(name)) for name in ("build.sh", "steps.sh", "start.sh")]
    return digest_of(canonical([image.digest, target.implementation, script.build, script.user, files, method]))


def _read(path: Path) -> BuildResult | None:
    try:
        result = msgspec.msgpack.decode(path.read_bytes(), type=BuildResult)
    except (OSError, msgspec.DecodeError):
        return None
    with suppress(OSError):
        os.utime(path)
    return result
