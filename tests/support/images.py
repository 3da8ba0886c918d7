"""Fixtures for the images of the default sources."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import DEFAULT_SOURCES, Source
from crossver_workers.image_probe import probe_in
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.cache.image_cache import ImageCache, default_path
from crossver_workers.sandbox.bubblewrap import Bubblewrap

# Read before any test can point the variable at a folder of its own.
CACHE = default_path()


@pytest.fixture(scope="session")
def sandbox() -> Bubblewrap:
    return Bubblewrap()


@pytest.fixture(scope="session")
def default_images(sandbox: Bubblewrap) -> list[Built]:
    """From the default cache, built if they are missing."""
    cache, stop = ImageCache(CACHE, probe_in(sandbox), FolderStorage()), threading.Event()

    def ensure(source: Source) -> Built:
        return cache.ensure(source, lambda _: None, stop)

    with ThreadPoolExecutor(len(DEFAULT_SOURCES)) as pool:
        try:
            return list(pool.map(ensure, DEFAULT_SOURCES))
        finally:
            stop.set()


@pytest.fixture(scope="session")
def roots(default_images: list[Built]) -> dict[Target, Path]:
    return dict(sorted((target, built.root_of(target)) for built in default_images for target in built.image.targets))


@pytest.fixture(scope="session")
def forky_has_moved(roots: dict[Target, Path]) -> bool:
    """Whether Debian's testing suite now holds a series other than those that the catalogue was measured on."""
    [declared] = [source.expected for source in DEFAULT_SOURCES if source.name == "forky"]
    held = {target.implementation: target.version for target in roots if target.source == "forky"}
    return not all(held[target.implementation].within(target.version) for target in declared)
