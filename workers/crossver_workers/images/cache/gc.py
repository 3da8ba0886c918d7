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

    def collect(self, recipe_folder: Path) -> Iterator[Leftover]:
        with staging.locked_if_free(recipe_folder) as lock:
            if lock is None:
                yield Leftover(str(recipe_folder), CleanupResult.BUILDING)
                return
            if staging.is_folder(recipe_folder / staging.STAGING):
                yield self._remove(recipe_folder / staging.STAGING, lock)
            idle_since = _modified(recipe_folder / staging.MARKER)
            for folder in generations.folders_in(recipe_folder):
                if not (built := generations.read(folder)):
                    yield Leftover(str(folder), CleanupResult.FOREIGN)
                    continue
                published = built.published_at
                if not self.is_current(folder):
                    yield self._collect(folder, idle_since, lock)
                idle_since = published
            if not self.dry_run:
                self._tidy(recipe_folder)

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

    def _pinned(self, recipe_folder: Path) -> set[Path]:
        live = set()
        for generation, pin in locks.pins_in(recipe_folder):
            if pin.until > datetime.now(UTC) and not self.has_ended(pin.run):
                live.add(generation)
            elif not self.dry_run:
                locks.drop_pin(recipe_folder, pin.run)
        return live

    def _tidy(self, recipe_folder: Path) -> None:
        """Removes an empty recipe folder once its grace period has passed, unless it holds someone else's file."""
        self._pinned(recipe_folder)
        own = (staging.LOG, staging.COMPILER_CACHE, staging.MARKER, staging.LOCK)
        if set(os.listdir(recipe_folder)) - {*own, locks.PINS}:
            return
        if datetime.now(UTC) - _modified(recipe_folder / staging.MARKER) >= self.grace:
            with suppress(OSError):
                with suppress(FileNotFoundError):
                    (recipe_folder / locks.PINS).rmdir()
                for name in own:
                    (recipe_folder / name).unlink(missing_ok=True)
                recipe_folder.rmdir()


def _modified(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
