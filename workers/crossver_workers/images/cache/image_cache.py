"""Finds and builds this machine's images. Each recipe has a folder, which holds its generations side by side."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TypeAlias

from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import BuildError, SandboxError, StoppedError
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import CleanupResult, Layer, Leftover, Source
from crossver_workers.image_roots import Root
from crossver_workers.images import recipe
from crossver_workers.images.backends.storage import BuildContext, Storage
from crossver_workers.images.cache import generations, locks, staging
from crossver_workers.images.cache.fingerprint import fingerprint, inputs_match
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.inspection.versions import Probe

Report: TypeAlias = Callable[[str], None]
Prove: TypeAlias = Callable[[Root, Target, threading.Event], None]
"""It raises BuildError if a compiled target must not be published."""

STARTING = "starting"
"""The first report of a build. A process that only waits for another's build never gives it."""

_LAYERS = "+packages"


@dataclass(frozen=True, slots=True)
class _Request:
    source: Source
    recipe_folder: Path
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

    def __init__(self, path: Path, probe: Probe, storage: Storage, prove: Prove | None = None) -> None:
        self.path = path.absolute()
        self._probe = probe
        self._storage = storage
        self._prove = prove

    def find(self, source: Source) -> Built | None:
        """Returns the newest generation that is complete and matches the source."""
        try:
            return self._newest(_Request(source, self._recipe_folder(source)))
        except SandboxError:
            return None

    def last_built(self, source: Source) -> Built | None:
        """Works like `find`, but ignores changes to the files that the image was built from."""
        try:
            return next(self._usable(source, self._recipe_folder(source)), None)
        except SandboxError:
            return None

    def ensure(self, source: Source, report: Report, stop: threading.Event, since: datetime | None = None) -> Built:
        """Finds or builds a generation.

        With `since`, both it and its base must be newer than that. Older generations are left as they are.
        """
        return self._build(_Request(source, self._recipe_folder_to_build(source), since), report, stop)

    def layer(self, source: Source, under: Built, layer: Layer, report: Report, stop: threading.Event) -> Built:
        """Adds packages on top of the generation `under`, which the caller must keep from being collected."""
        layered = _layered(source, layer)
        return self._build(_Request(layered, self._recipe_folder_to_build(layered, under), under=under), report, stop)

    def pinned(self, source: Source, run: str, under: Built | None = None, layer: Layer | None = None) -> Built | None:
        """Returns the generation that this run has pinned, either of the source or of its layer on `under`."""
        recipe_folder = self._recipe_folder_to_build(_layered(source, layer) if layer else source, under)
        if not (found := locks.pinned(recipe_folder, run)):
            return None
        if built := generations.read(found[0]):
            return built
        raise BuildError(f"{found[0]}, which this run has used, is gone or damaged; start the run again")

    def collect(
        self, sources: Sequence[Source], grace: timedelta, has_ended: Callable[[str], bool], *, dry_run: bool
    ) -> Iterator[Leftover]:
        """Collects from every recipe folder, including those of another crossver home's sources."""
        from crossver_workers.images.cache.gc import Collector

        declared = {self._recipe_folder(each): each for source in sources for each in source.chain}

        def is_current(generation: Path) -> bool:
            if not (source := declared.get(generation.parent)):
                return False
            kept = self.find(source), self.last_built(source), next(generations.all_in(generation.parent), None)
            return any(built and built.path == generation for built in kept)

        collector = Collector(self._storage, is_current, grace, has_ended, dry_run)
        for recipe_folder in staging.recipe_folders_in(self.path / self._storage.name):
            if staging.is_original(recipe_folder):
                yield from collector.collect(recipe_folder)
            else:
                yield Leftover(str(recipe_folder), CleanupResult.FOREIGN)

    def collect_before(self, built: Built) -> None:
        """Removes older generations and their layers unless in use, so that nightly rebuilds do not fill the disk."""
        from crossver_workers.images.cache.gc import Collector

        recipe_folder = built.path.parent

        def base_exists(folder: Path) -> bool:
            if not (layer := generations.read(folder)) or not layer.is_layer_on(recipe_folder):
                return True
            return any(layer.under == each.identity for each in generations.all_in(recipe_folder))

        collector = Collector(self._storage, lambda folder: int(folder.name) >= int(built.path.name), timedelta())
        with suppress(OSError):
            list(collector.collect(recipe_folder))
            for other in filter(staging.is_original, staging.recipe_folders_in(recipe_folder.parent)):
                if _LAYERS in other.name and not all(map(base_exists, generations.folders_in(other))):
                    list(replace(collector, is_current=base_exists).collect(other))

    def _newest(self, request: _Request) -> Built | None:
        usable = self._usable(request.source, request.recipe_folder)
        if request.under:
            return next((built for built in usable if built.under == request.under.identity), None)
        return next((built for built in usable if inputs_match(built, request.source)), None)

    def _satisfying(self, request: _Request) -> Built | None:
        built = self._newest(request)
        with suppress(FileNotFoundError):
            return built if built and (not request.since or built.published_at >= request.since) else None
        return None

    def _usable(self, source: Source, recipe_folder: Path) -> Iterator[Built]:
        for built in generations.all_in(recipe_folder):
            if source.series and (
                built.roots.keys() != source.series.keys() or built.version_commands != source.version_commands
            ):
                continue
            if all(map(self._storage.holds, {built.whole, *built.roots.values()})):
                yield built

    def _build(self, request: _Request, report: Report, stop: threading.Event) -> Built:
        if built := self._satisfying(request):
            return built
        if stop.is_set():
            raise StoppedError("the build was stopped")
        source, recipe_folder = request.source, request.recipe_folder
        with self._explained(source), ExitStack() as stack:
            base = request.under
            if not base and (below := source.builds_on):
                base, hold = locks.first_held(partial(self.ensure, below, report, stop, request.since))
                stack.enter_context(hold)
            # This is private because an image has world-writable folders, and a build holds apt's passwords.
            recipe_folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            recipe_folder.parent.chmod(0o700)
            lock = stack.enter_context(staging.locked(recipe_folder, report, stop))
            if meanwhile := self._satisfying(request):
                return meanwhile
            report(STARTING)
            inputs = fingerprint(source)
            folder = stack.enter_context(staging.staged(recipe_folder, self._storage, lock))
            log = recipe_folder / staging.LOG
            built = self._storage.build(
                BuildContext(source, base, folder, lock, log, self._probe, report, stop, self.path)
            )
            if source.is_compiled and self._prove:
                report("trying the build")
                for target in built.image.targets:
                    self._prove(built.root_of(target), target, stop)
            if request.under and built.image.targets != request.under.image.targets:
                moved = ", ".join(str(each) for each in built.image.targets if each not in request.under.image.targets)
                raise BuildError(f"the packages brought {moved}; run: crossver targets build --refresh {source.name}")
            report("publishing")
            version_commands = {
                name: command for name, command in source.version_commands.items() if name in built.roots
            }
            described = replace(
                built,
                image=replace(built.image, layer=bool(request.under)),
                version_commands=version_commands,
                inputs=inputs,
                base_inputs=(base.inputs, *base.base_inputs) if base else (),
                under=request.under.identity if request.under else "",
            )
            return generations.publish(described, recipe_folder)

    @contextmanager
    def _explained(self, source: Source) -> Iterator[None]:
        added = ", ".join((*source.packages, *(name for name in source.conda if name[-1] != "?"), *source.pypi))
        cannot = f"cannot add {added} to" if source.is_layer else "cannot build"
        try:
            yield
        except (BuildError, SandboxError) as error:
            raise BuildError(f"{cannot} {source.name}: {error}") from error
        except OSError as error:
            remedy = f"check {self.path}, or set CROSSVER_CACHE to another folder"
            raise BuildError(f"{cannot} {source.name}: {error}; {remedy}") from error

    def _recipe_folder_to_build(self, source: Source, under: Built | None = None) -> Path:
        with self._explained(source):
            return self._recipe_folder(source, under)

    def _recipe_folder(self, source: Source, under: Built | None = None) -> Path:
        # A home, and so a cache, may be shared by machines of several architectures.
        machine = recipe.layout(), os.uname().machine
        key = digest_of(canonical([source.name, source.digest, *machine, *([under.image.digest] if under else [])]))
        label = re.sub(r"[^A-Za-z0-9_-]", "_", source.name)[:64] + (_LAYERS if under else "")
        return self.path / self._storage.name / f"{label}-{key[:12]}"


def _layered(source: Source, layer: Layer) -> Source:
    added = Source(source.name, packages=layer.packages, conda=layer.conda, pypi=layer.pypi, setup=layer.setup)
    return replace(added, base=source, series=source.series, prefix=source.prefix, subjects=source.subjects)
