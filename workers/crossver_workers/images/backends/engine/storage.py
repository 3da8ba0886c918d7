"""Stores each root as an image in podman or docker. A generation's folder only records their ids."""

import os
import secrets
import shutil
import sys
import threading
import time
from functools import cached_property
from pathlib import Path

from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import BuildError, SandboxError
from crossver_workers.container_engines import Engine
from crossver_workers.image_roots import EngineRoot, Root
from crossver_workers.images.backends.builder import OnLine, StepError
from crossver_workers.images.backends.engine.names import REPOSITORY, Names, bare, noted_in
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.cache.generations import Built

_PODMAN_STORE_VARIABLES = ("CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINERS_STORAGE_CONF")
_TRUSTED_SECONDS = 5
_LINGERING_SECONDS = 10
"""The container of a dead build's probe is removed a moment later, and until then holds its image."""


class EngineStorage:
    """The build code is imported late, because most commands only look images up and must start quickly."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._listing = threading.Lock()
        self._ids: frozenset[str] = frozenset()
        self._listed_at = 0.0

    @cached_property
    def name(self) -> str:
        """The name includes the host, because hosts that share a home share the cache but not their engines."""
        if self._engine.name == "docker":
            store = [self._engine.ask("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")]
        else:
            store = [os.environ.get(name, "") for name in _PODMAN_STORE_VARIABLES]
        # A Mac takes its name from the network that it is on.
        host = os.uname().nodename if sys.platform == "linux" else ""
        return f"{self._engine.name}-{digest_of(canonical([host, os.geteuid(), store]))[:12]}"

    def holds(self, root: Root) -> bool:
        """Uses one cached listing for all roots. A miss lists again, as another process may just have built it."""
        if not isinstance(root, EngineRoot):
            return False
        with self._listing:
            if root.id not in self._ids or time.monotonic() - self._listed_at > _TRUSTED_SECONDS:
                listed = self._engine.ask("images", "--quiet", "--no-trunc", REPOSITORY)
                self._ids, self._listed_at = frozenset(map(bare, listed.split())), time.monotonic()
            return root.id in self._ids

    def build(self, context: BuildContext) -> Built:
        from crossver_workers.images.backends.engine.builder import EngineBuilder
        from crossver_workers.images.building import build

        return build.build(context, EngineBuilder(self._engine, context))

    def pack(self, generation: Path, root: Root, pipe: int, on_line: OnLine, stop: threading.Event) -> None:
        """Exports a container that never starts. If this process is killed, `clear` removes it with the generation."""
        from crossver_workers.images.building import programs

        assert isinstance(root, EngineRoot)
        engine, container = self._engine, (noted_in(generation) or Names("lost")).container(secrets.token_hex(4))
        # If podman gave the container ids of its own, the tar would have those.
        options = (f"--name={container}", "--pull=never", "--network=none", "--userns=host", *engine.run_options)
        try:
            engine.ask("create", *options, root.id, "/bin/sh")
            if code := programs.run([*engine.command, "export", container], on_line, stop, output=pipe):
                raise StepError(code)
        finally:
            engine.attempt("rm", "--force", container)

    def clear(self, folder: Path, lock: int) -> None:
        """Removes the folder last, because only its files record which images belong to the build."""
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
        """Removes the build's containers and images, and returns the error if that failed."""
        engine, self._ids = self._engine, frozenset()
        try:
            listed = engine.ask("ps", "--all", "--filter", f"name={names.container('')}", "--format", "{{.Names}}")
            for container in listed.split():
                # Without this, podman would send SIGTERM first and wait ten seconds.
                engine.attempt("kill", container)
                engine.ask("rm", "--force", container)
            # Removing by tag and without force makes the engine keep what another tag, image or container needs.
            listed = engine.ask("images", "--format", "{{.Repository}}:{{.Tag}}", REPOSITORY)
            # An image that a sandbox has combined from several builds has all their ids in its tag.
            if own := sorted({tag for tag in listed.split() if names.build in tag}):
                engine.ask("rmi", *own)
        except SandboxError as error:
            return error
        return None
