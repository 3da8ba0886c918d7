"""Removes the generations that nothing needs."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import CleanupResult, Leftover
from crossver_workers.images.backends.storage import Storage
from crossver_workers.images.cache import generations, locks, staging


@dataclass(frozen=True, slots=True)
class Collector:
    storage: Storage
    is_current: Callable[[Path], bool]
    """Tells whether a source would use this generation now.

    It is called under the recipe folder's lock, so no build can interfere.
    """
    grace: timedelta
    has_ended: Callable[[str], bool] = lambda run: False
    """Tells whether a run has ended. If that is not known, the run's pin lasts until its deadline."""
    dry_run: bool = False

    def collect(self, shelf: Path) -> Iterator[Leftover]:
        with staging.locked_if_free(shelf) as lock:
            if lock is None:
                yield Leftover(str(shelf), CleanupResult.BUILDING)
                return
            if staging.is_folder(shelf / staging.STAGING):
                yield self._remove(shelf / staging.STAGING, lock)
            idle_since = _modified(shelf / staging.MARK)
            for folder in generations.folders_on(shelf):
                if not (built := generations.read(folder)):
                    yield Leftover(str(folder), CleanupResult.FOREIGN)
                    continue
                published = built.published_at
                if not self.is_current(folder):
                    yield self._collect(folder, idle_since, lock)
                idle_since = published
            if not self.dry_run:
                self._tidy(shelf)

    def _collect(self, generation: Path, idle_since: datetime, lock: int) -> Leftover:
        """A recipe's newest generation has been idle since its last use, and any other since the next replaced it."""
        with locks.unless_held(generation) as free:
            if not free or generation in self._pinned(generation.parent):
                return Leftover(str(generation), CleanupResult.IN_USE)
            if datetime.now(UTC) - idle_since < self.grace:
                return Leftover(str(generation), CleanupResult.RECENT)
            if self.dry_run:
                return Leftover(str(generation), CleanupResult.REMOVED)
            try:
                # After this rename it looks like a dead build's staging folder, which the next process would clear.
                generation.rename(generation.with_name(staging.STAGING))
            except OSError as error:
                return Leftover(str(generation), CleanupResult.FAILED, str(error))
        return self._remove(generation, lock)

    def _remove(self, was: Path, lock: int) -> Leftover:
        try:
            if not self.dry_run:
                staging.clear_remains(was.parent, self.storage, lock)
        except (BuildError, OSError) as error:
            return Leftover(str(was), CleanupResult.FAILED, str(error))
        return Leftover(str(was), CleanupResult.REMOVED)

    def _pinned(self, shelf: Path) -> set[Path]:
        live = set()
        for generation, pin in locks.pins_on(shelf):
            if pin.until > datetime.now(UTC) and not self.has_ended(pin.run):
                live.add(generation)
            elif not self.dry_run:
                locks.drop_pin(shelf, pin.run)
        return live

    def _tidy(self, shelf: Path) -> None:
        """Removes an empty recipe folder once its grace period has passed, unless it holds someone else's file."""
        self._pinned(shelf)
        own = (staging.LOG, staging.MARK, staging.LOCK)
        if set(os.listdir(shelf)) - {*own, locks.PINS}:
            return
        if datetime.now(UTC) - _modified(shelf / staging.MARK) >= self.grace:
            with suppress(OSError):
                with suppress(FileNotFoundError):
                    (shelf / locks.PINS).rmdir()
                for name in own:
                    (shelf / name).unlink(missing_ok=True)
                shelf.rmdir()


def _modified(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
