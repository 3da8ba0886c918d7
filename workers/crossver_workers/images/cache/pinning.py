"""Makes a whole command, or a whole run on workers, use the same generation for all of its cells."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from crossver.domain.digests import Digest
from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Layer, Pin, Source
from crossver_workers.images.cache import locks, staging
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.cache.image_cache import STARTING, ImageCache, Report

logger = logging.getLogger(__name__)

_REMEMBERED = 256
_FAILURE_SECONDS = 120
"""A layer that failed is not tried again for this long, so that every cell and attempt does not retry it."""


class _Key(NamedTuple):
    run: str | None
    source: str
    recipe: Digest
    implementations: tuple[str, ...]
    layer: Layer | None = None
    under: str = ""


def _key(source: Source, pin: Pin | None) -> _Key:
    return _Key(pin.run if pin else None, source.name, source.digest, tuple(source.series))


class PinnedGenerations:
    """Without a pin, a generation is held until `close`. Threads may share an instance."""

    def __init__(self, cache: ImageCache) -> None:
        self._cache = cache
        self._kept: dict[_Key, Built] = {}
        self._failed: dict[_Key, tuple[float, str]] = {}
        self._holds = ExitStack()
        self._lock = threading.Lock()

    def find(self, source: Source, pin: Pin | None = None) -> Built | None:
        key = _key(source, pin)
        while not (built := self._remembered(key)) and (built := self._cache.find(source)) and not pin:
            if hold := locks.hold(built.path):
                self._holds.enter_context(hold)
                return self._keep(key, built)
        return built

    def ensure(self, source: Source, report: Report, stop: threading.Event, pin: Pin | None = None) -> Built:
        get = partial(self._fresh, source, report, stop, pin.fresh_since if pin else None)
        return self._choose(_key(source, pin), get, partial(self._cache.pinned, source), pin)

    def layer(self, source: Source, under: Built, layer: Layer, stop: threading.Event, pin: Pin | None) -> Built:
        key = _key(source, pin)._replace(layer=layer, under=under.identity)

        def report(step: str) -> None:
            if step == STARTING:
                logger.warning("adding packages to the image of %s; later runs reuse them", source.name)

        def get() -> Built:
            failed_at, cause = self._failed.get(key, (-_FAILURE_SECONDS, ""))
            if cause and time.monotonic() < failed_at + _FAILURE_SECONDS:
                raise BuildError(cause)
            try:
                return self._cache.layer(source, under, layer, report, stop)
            except BuildError as error:
                self._failed[key] = time.monotonic(), str(error)
                raise

        return self._choose(key, get, partial(self._cache.pinned, source, under=under, layer=layer), pin)

    def forget(self, source: Source) -> None:
        self._kept.pop(_key(source, None), None)

    def close(self) -> None:
        self._kept.clear()
        self._holds.close()

    def _choose(
        self, key: _Key, get: Callable[[], Built], pinned: Callable[[str], Built | None], pin: Pin | None
    ) -> Built:
        if built := self._remembered(key):
            return built
        if not pin:
            built, hold = locks.first_held(get)
            self._holds.enter_context(hold)
            return self._keep(key, built)
        # The pin is read back, because another process on this machine may have pinned another generation first.
        while not (built := pinned(pin.run)):
            newest, hold = locks.first_held(get)
            with hold:
                locks.add_pin(newest.path, pin)
        return self._keep(key, built)

    def _fresh(self, source: Source, report: Report, stop: threading.Event, since: datetime | None) -> Built:
        """Falls back to the old image if the rebuild fails, because a run on yesterday's image is better than none.

        A source with compiled code does not, because its old image would answer for code that has since changed.
        """
        try:
            built = self._cache.ensure(source, report, stop, since)
        except BuildError as error:
            is_compiled = any(each.is_compiled for each in source.chain)
            if is_compiled or not (old := self._cache.find(source) or self._cache.last_built(source)):
                raise
            logger.warning("%s could not be rebuilt, so its old image is used: %s", source.name, error)
            return old
        for each in filter(None, map(self._cache.find, source.chain if since else ())):
            self._cache.collect_before(each)
        return built

    def _remembered(self, key: _Key) -> Built | None:
        """Checks that the generation still exists, because the cache may be emptied while a worker runs."""
        built = self._kept.get(key)
        return built if built and built.path.exists() else None

    def _keep(self, key: _Key, built: Built) -> Built:
        with self._lock:
            if first := self._remembered(key):
                return first
            self._kept[key] = built
            # A pinned generation can be dropped from memory, because its pin can be read again.
            if len(self._kept) > _REMEMBERED:
                self._kept = {each: kept for each, kept in self._kept.items() if each == key or not each.run}
        with suppress(OSError):
            (built.path.parent / staging.MARKER).touch()
        return built
