"""Runs cells on this machine, by combining its image cache, its sandbox and the subjects."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from crossver.domain.errors import BuildError, SandboxError
from crossver.domain.events import Host
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Leftover, Pin, Source
from crossver_workers import runtimes, subjects
from crossver_workers.images.cache.image_cache import Built, ImageCache, Report
from crossver_workers.images.cache.pinning import PinnedGenerations
from crossver_workers.probe import probe_in
from crossver_workers.sandbox.interface import Console

logger = logging.getLogger(__name__)


class _Bench:
    def __init__(self, cache: Path, runtime: runtimes.Runtime) -> None:
        self.sandbox = runtime.sandbox
        self.cache = ImageCache(cache, probe_in(self.sandbox), runtime.storage)
        self.choices = PinnedGenerations(self.cache)


class LocalRunner:
    """If no sandbox works, this can still find and collect folder images. Other calls try the sandboxes again."""

    def __init__(self, cache: Path, runtime_name: str = "") -> None:
        self._path, self._runtime_name = cache, runtime_name
        self._lock = threading.Lock()
        self._chosen: _Bench | None = None
        self._lack = ""
        try:
            self._chosen = _Bench(cache, runtimes.choose(runtime_name))
        except SandboxError as error:
            self._lack = str(error)

    @property
    def _bench(self) -> _Bench:
        with self._lock:
            self._chosen = self._chosen or _Bench(self._path, runtimes.choose(self._runtime_name))
            return self._chosen

    @cached_property
    def _at_rest(self) -> ImageCache | None:
        """Returns the cache of folder images, or None if an engine was named, whose images only it can list."""
        if self._runtime_name:
            logger.warning("the images of %s cannot be seen: %s", self._runtime_name, self._lack)
            return None
        logger.warning('no sandbox works here, so nothing can be built or run; "crossver doctor" says why')
        return _Bench(self._path, runtimes.bubblewrap()).cache

    @cached_property
    def host(self) -> Host:
        system = os.uname()
        return Host(system.nodename, system.release, system.machine, self._bench.sandbox.name)

    def check(self) -> None:
        self._bench.sandbox.check()

    def find(self, source: Source, pin: Pin | None = None) -> Image | None:
        if self._chosen:
            built = self._chosen.choices.find(source, pin)
        else:
            built = self._at_rest.find(source) if self._at_rest else None
        return built.image if built else None

    def ensure(self, source: Source, report: Report, stop: threading.Event, pin: Pin | None = None) -> Image:
        return self._bench.choices.ensure(source, report, stop, pin).image

    def refresh(self, source: Source, report: Report, stop: threading.Event, since: datetime) -> Image:
        self._bench.cache.ensure(source, report, stop, since)
        self._bench.choices.forget(source)
        return self.ensure(source, report, stop)

    def collect(
        self, sources: Sequence[Source], grace: timedelta, has_ended: Callable[[str], bool], *, dry_run: bool
    ) -> Iterator[Leftover]:
        cache = self._bench.cache if self._chosen or self._runtime_name or not self._at_rest else self._at_rest
        return cache.collect(sources, grace, has_ended, dry_run=dry_run)

    def measure(
        self,
        source: Source,
        target: Target,
        reproducer: Reproducer,
        params: Params,
        stop: threading.Event,
        pin: Pin | None = None,
    ) -> tuple[Observation, Image]:
        built = self._holding(source, target, reproducer, stop, pin)
        root, script = built.root_of(target), reproducer.script
        observation = subjects.measure(
            self._bench.sandbox, root, target, script, params, setup_timeout=reproducer.setup_timeout, stop=stop
        )
        return observation, built.image

    def open_shell(
        self,
        source: Source,
        target: Target,
        reproducer: Reproducer,
        params: Params,
        stop: threading.Event,
        *,
        terminal: bool,
    ) -> Observation:
        from crossver_workers.subjects.shells import open_shell

        root = self._holding(source, target, reproducer, stop, None).root_of(target)
        console = Console.TERMINAL if terminal else Console.PIPES
        return open_shell(self._bench.sandbox, root, target, reproducer, params, console, stop)

    def close(self) -> None:
        if self._chosen:
            self._chosen.sandbox.close()
            self._chosen.choices.close()

    def _holding(
        self, source: Source, target: Target, reproducer: Reproducer, stop: threading.Event, pin: Pin | None
    ) -> Built:
        built = self._bench.choices.ensure(source, lambda _: None, stop, pin)
        if target not in built.image.targets:
            raise BuildError(f"this machine's image of {source.name} does not hold {target}")
        packages = reproducer.script.packages
        return self._bench.choices.layer(source, built, packages, stop, pin) if packages else built
