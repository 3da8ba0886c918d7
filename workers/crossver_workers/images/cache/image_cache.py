"""Finds and builds this machine's images. Each recipe has a folder, which holds its generations side by side."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TypeAlias

from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import BuildError, SandboxError, StoppedError
from crossver.domain.targets.sources import CleanupResult, Leftover, Source
from crossver_workers.images import recipe
from crossver_workers.images.backends.storage import BuildContext, Storage
from crossver_workers.images.cache import generations, locks, staging
from crossver_workers.images.cache.fingerprint import are_those_of, fingerprint
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.inspection.versions import Probe

__all__ = ["Built", "ImageCache", "Probe", "default_path"]

Report: TypeAlias = Callable[[str], None]

_LAYERS = "+packages"


@dataclass(frozen=True, slots=True)
class _Order:
    source: Source
    shelf: Path
    since: datetime | None = None
    under: Built | None = None
    """For a layer, this is the generation to build it on."""


def default_path() -> Path:
    if chosen := os.environ.get("CROSSVER_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("crossver")


class ImageCache:
    """Threads and processes may share one cache."""

    def __init__(self, path: Path, probe: Probe, storage: Storage) -> None:
        self.path = path.absolute()
        self._probe = probe
        self._storage = storage

    def find(self, source: Source) -> Built | None:
        """Returns the newest generation that is complete and matches the source."""
        try:
            return self._newest(_Order(source, self._shelf(source)))
        except SandboxError:
            return None

    def last_built(self, source: Source) -> Built | None:
        """Works like `find`, but ignores changes to the files that the image was built from."""
        try:
            return next(self._usable(source, self._shelf(source)), None)
        except SandboxError:
            return None

    def ensure(self, source: Source, report: Report, stop: threading.Event, since: datetime | None = None) -> Built:
        """Finds or builds a generation.

        With `since`, both it and its base must be newer than that. Older generations are left as they are.
        """
        return self._build(_Order(source, self._shelf_to_build(source), since), report, stop)

    def rebuild(self, source: Source, report: Report, stop: threading.Event) -> Built:
        return self.ensure(source, report, stop, datetime.now(UTC))

    def layer(
        self, source: Source, under: Built, packages: Sequence[str], report: Report, stop: threading.Event
    ) -> Built:
        """Adds packages on top of the generation `under`, which the caller must keep from being collected."""
        layered = _layered(source, packages)
        return self._build(_Order(layered, self._shelf_to_build(layered, under), under=under), report, stop)

    def pinned(
        self, source: Source, run: str, under: Built | None = None, packages: Sequence[str] = ()
    ) -> Built | None:
        """Returns the generation that this run has used here before, either of the source or of its layer on `under`.
        """
        shelf = self._shelf_to_build(_layered(source, packages) if under else source, under)
        if not (found := locks.pinned(shelf, run)):
            return None
        if built := generations.read(found[0]):
            return built
        raise BuildError(f"{found[0]}, which this run has used, is gone or damaged; start the run again")

    def collect(
        self, sources: Sequence[Source], grace: timedelta, has_ended: Callable[[str], bool], *, dry_run: bool
    ) -> Iterator[Leftover]:
        """Collects from every recipe folder, including those of another crossver home's sources."""
        from crossver_workers.images.cache.gc import Collector

        declared = {self._shelf(each): each for source in sources for each in source.chain}

        def is_current(generation: Path) -> bool:
            if not (source := declared.get(generation.parent)):
                return False
            kept = self.find(source), self.last_built(source), next(generations.all_on(generation.parent), None)
            return any(built and built.path == generation for built in kept)

        collector = Collector(self._storage, is_current, grace, has_ended, dry_run)
        for shelf in staging.shelves_in(self.path / self._storage.name):
            if staging.is_original(shelf):
                yield from collector.collect(shelf)
            else:
                yield Leftover(str(shelf), CleanupResult.FOREIGN)

    def collect_before(self, built: Built) -> None:
        """Removes older generations and their layers unless in use, so that nightly rebuilds do not fill the disk."""
        from crossver_workers.images.cache.gc import Collector

        shelf = built.path.parent

        def has_its_ground(folder: Path) -> bool:
            if not (layer := generations.read(folder)) or not layer.lies_on(shelf):
                return True
            return any(layer.under == each.identity for each in generations.all_on(shelf))

        collector = Collector(self._storage, lambda folder: int(folder.name) >= int(built.path.name), timedelta())
        with suppress(OSError):
            list(collector.collect(shelf))
            for other in filter(staging.is_original, staging.shelves_in(shelf.parent)):
                if _LAYERS in other.name and not all(map(has_its_ground, generations.folders_on(other))):
                    list(replace(collector, is_current=has_its_ground).collect(other))

    def _newest(self, order: _Order) -> Built | None:
        usable = self._usable(order.source, order.shelf)
        if order.under:
            return next((built for built in usable if built.under == order.under.identity), None)
        return next((built for built in usable if are_those_of(built, order.source)), None)

    def _filling(self, order: _Order) -> Built | None:
        built = self._newest(order)
        with suppress(FileNotFoundError):
            return built if built and (not order.since or built.published_at >= order.since) else None
        return None

    def _usable(self, source: Source, shelf: Path) -> Iterator[Built]:
        for built in generations.all_on(shelf):
            if source.series and (
                built.roots.keys() != source.series.keys() or built.questions != source.version_commands
            ):
                continue
            if all(map(self._storage.holds, {built.whole, *built.roots.values()})):
                yield built

    def _build(self, order: _Order, report: Report, stop: threading.Event) -> Built:
        if built := self._filling(order):
            return built
        if stop.is_set():
            raise StoppedError("the build was stopped")
        source, shelf = order.source, order.shelf
        with self._explained(source), ExitStack() as stack:
            base = order.under
            if source.base and not base:
                base, hold = locks.first_held(partial(self.ensure, source.base, report, stop, order.since))
                stack.enter_context(hold)
            # This is private because an image has world-writable folders, and a build holds apt's passwords.
            shelf.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shelf.parent.chmod(0o700)
            lock = stack.enter_context(staging.locked(shelf, report, stop))
            if meanwhile := self._filling(order):
                return meanwhile
            report("starting")
            inputs = fingerprint(source)
            folder = stack.enter_context(staging.staged(shelf, self._storage, lock))
            built = self._storage.build(
                BuildContext(source, base, folder, lock, shelf / staging.LOG, self._probe, report, stop)
            )
            if order.under and built.image.targets != order.under.image.targets:
                moved = ", ".join(str(each) for each in built.image.targets if each not in order.under.image.targets)
                raise BuildError(f"the packages brought {moved}; run: crossver targets build --refresh {source.name}")
            report("publishing")
            questions = {name: asked for name, asked in source.version_commands.items() if name in built.roots}
            described = replace(
                built,
                image=replace(built.image, layer=bool(order.under)),
                questions=questions,
                inputs=inputs,
                base_inputs=(base.inputs, *base.base_inputs) if base else (),
                under=order.under.identity if order.under else "",
            )
            return generations.publish(described, shelf)

    @contextmanager
    def _explained(self, source: Source) -> Iterator[None]:
        layer = source.base and source.base.name == source.name
        cannot = f"cannot add {', '.join(source.packages)} to" if layer else "cannot build"
        try:
            yield
        except (BuildError, SandboxError) as error:
            raise BuildError(f"{cannot} {source.name}: {error}") from error
        except OSError as error:
            remedy = f"check {self.path}, or set CROSSVER_CACHE to another folder"
            raise BuildError(f"{cannot} {source.name}: {error}; {remedy}") from error

    def _shelf_to_build(self, source: Source, under: Built | None = None) -> Path:
        with self._explained(source):
            return self._shelf(source, under)

    def _shelf(self, source: Source, under: Built | None = None) -> Path:
        # A home, and so a cache, may be shared by machines of several architectures.
        machine = recipe.layout(), os.uname().machine
        key = digest_of(canonical([source.name, source.digest, *machine, *([under.image.digest] if under else [])]))
        label = re.sub(r"[^A-Za-z0-9_-]", "_", source.name)[:64] + (_LAYERS if under else "")
        return self.path / self._storage.name / f"{label}-{key[:12]}"


def _layered(source: Source, packages: Sequence[str]) -> Source:
    return Source(
        source.name, "", tuple(packages), source.series, base=source, prefix=source.prefix, subjects=source.subjects
    )
