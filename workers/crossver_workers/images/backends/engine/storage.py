"""The storage of podman and docker: each root is an image of the engine, and a generation's folder only names them."""

import os
import shutil
import sys
import threading
import time
from functools import cached_property
from pathlib import Path

from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import BuildError, SandboxError
from crossver_workers.engines import Engine
from crossver_workers.images.backends.engine.names import REPOSITORY, Names, bare, noted_in
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.cache.generations import Built
from crossver_workers.roots import EngineRoot, Root

_CHOOSING_PODMANS_STORE = ("CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINERS_STORAGE_CONF")
_TRUSTED_SECONDS = 5
_LINGERING_SECONDS = 10
"""The container of a dead build's probe is removed a moment later, and until then holds its image."""


class EngineStorage:
    """It loads what builds only for a build: most commands only find, and their start-up time counts."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._listing = threading.Lock()
        self._ids: frozenset[str] = frozenset()
        self._listed_at = 0.0

    @cached_property
    def name(self) -> str:
        """Hosts that share a home share the cache, but each has an engine of its own."""
        if self._engine.name == "docker":
            store = [self._engine.ask("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")]
        else:
            store = [os.environ.get(name, "") for name in _CHOOSING_PODMANS_STORE]
        # A Mac takes its name from the network that it is on.
        host = os.uname().nodename if sys.platform == "linux" else ""
        return f"{self._engine.name}-{digest_of(canonical([host, os.geteuid(), store]))[:12]}"

    def holds(self, root: Root) -> bool:
        """One listing answers for every root. A miss is asked again, since another process may just have built it."""
        if not isinstance(root, EngineRoot):
            return False
        with self._listing:
            if root.id not in self._ids or time.monotonic() - self._listed_at > _TRUSTED_SECONDS:
                listed = self._engine.ask("images", "--quiet", "--no-trunc", REPOSITORY)
                self._ids, self._listed_at = frozenset(map(bare, listed.split())), time.monotonic()
            return root.id in self._ids

    def build(self, job: BuildContext) -> Built:
        from crossver_workers.images.backends.engine.builder import EngineBuilder
        from crossver_workers.images.building import build

        return build.build(job, EngineBuilder(self._engine, job))

    def clear(self, folder: Path, lock: int) -> None:
        """The folder goes last: its notes are all that tells what is the build's."""
        from crossver_workers.images import origins
        from crossver_workers.images.backends.folder.storage import FolderStorage

        origins.clear_remains(folder)
        names, deadline = noted_in(folder), time.monotonic() + _LINGERING_SECONDS
        while names and (cause := self._remove(names)):
            if time.monotonic() > deadline:
                raise BuildError(f"the images of {folder} cannot be removed: {cause}")
            time.sleep(_LINGERING_SECONDS / 20)
        try:
            shutil.rmtree(folder)
        except PermissionError:
            # What mmdebstrap had unpacked when it was killed belongs to the range of ids.
            FolderStorage().clear(folder, lock)

    def _remove(self, names: Names) -> SandboxError | None:
        """Returns what kept it from that."""
        engine, self._ids = self._engine, frozenset()
        try:
            listed = engine.ask("ps", "--all", "--filter", f"name={names.container('')}", "--format", "{{.Names}}")
            for container in listed.split():
                # podman would ask politely first, and wait ten seconds.
                engine.attempt("kill", container)
                engine.ask("rm", "--force", container)
            # By tag, and without force: the engine then keeps what another tag, image or container needs.
            listed = engine.ask("images", "--format", "{{.Repository}}:{{.Tag}}", REPOSITORY)
            if own := sorted({tag for tag in listed.split() if tag.startswith(names.tag(""))}):
                engine.ask("rmi", *own)
        except SandboxError as error:
            return error
        return None
