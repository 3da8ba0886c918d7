"""Runs cells on this machine, by combining its image cache, its sandbox and the subjects."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from crossver.domain.errors import BuildError, SandboxError
from crossver.domain.events import Host
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Reproducer, Script
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Leftover, Pin, Roles, Source
from crossver_workers import runtimes, subjects
from crossver_workers.image_probe import probe_in
from crossver_workers.image_roots import Root
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.cache.image_cache import ImageCache, Report
from crossver_workers.images.cache.pinning import PinnedGenerations
from crossver_workers.sandbox.adjusted import AdjustedSandbox
from crossver_workers.sandbox.interface import Console, Sandbox
from crossver_workers.sandbox.raised_caps import read_caps
from crossver_workers.subjects.builds import BuildResult, require_room, run_build
from crossver_workers.subjects.slurm.proof import prove
from crossver_workers.subjects.slurm.sandbox_spec import sharing_its_boot
from crossver_workers.subjects.slurm.versions import RoleRoots

if TYPE_CHECKING:
    from crossver_workers.build_cache import BuildCache
    from crossver_workers.sandbox.vm.sandbox import VirtualMachines

logger = logging.getLogger(__name__)


class _Components:
    def __init__(self, cache: Path, runtime: runtimes.Runtime) -> None:
        self.runtime, self.sandbox, self.storage = runtime, runtime.sandbox, runtime.storage
        prober = (runtime.base or runtime).sandbox
        self.cache = ImageCache(cache, probe_in(prober), runtime.storage, partial(prove, prober))
        self.generations = PinnedGenerations(self.cache)
        self._vm, self._lock = runtime.vm, threading.Lock()

    @property
    def vm(self) -> "VirtualMachines":
        with self._lock:
            self._vm = self._vm or runtimes.virtual_machines(self.cache.path, self.storage)
            return self._vm

    def close(self) -> None:
        self.runtime.close()
        if self._vm:
            self._vm.close()
        self.generations.close()


class LocalRunner:
    """If no sandbox works, this can still find and collect folder images. Other calls try the sandboxes again."""

    def __init__(self, cache: Path, runtime_name: str = "", caps: str = "") -> None:
        self._path, self._runtime_name, self._caps = cache, runtime_name, read_caps(caps)
        self.disk_cap = self._caps.caps.disk
        self._lock = threading.Lock()
        self._chosen: _Components | None = None
        self._build_cache: BuildCache | None = None
        self._sandbox_error = ""
        try:
            self._chosen = _Components(cache, runtimes.choose(runtime_name, cache))
        except SandboxError as error:
            self._sandbox_error = str(error)

    @property
    def _components(self) -> _Components:
        with self._lock:
            self._chosen = self._chosen or _Components(self._path, runtimes.choose(self._runtime_name, self._path))
            return self._chosen

    @property
    def _builds(self) -> "BuildCache":
        # This import is late because few runs need it, and it loads libraries.
        from crossver_workers.build_cache import BuildCache

        with self._lock:
            self._build_cache = self._build_cache or BuildCache(self._path)
            return self._build_cache

    @cached_property
    def _cache_without_sandbox(self) -> ImageCache | None:
        """Returns the cache of folder images, or None if an engine was named, whose images only it can list."""
        if self._runtime_name:
            logger.warning("the images of %s cannot be seen: %s", self._runtime_name, self._sandbox_error)
            return None
        logger.warning('no sandbox works here, so nothing can be built or run; "crossver doctor" says why')
        return _Components(self._path, runtimes.bubblewrap()).cache

    def host_for(self, script: Script) -> Host:
        system, parts, caps = os.uname(), self._components, str(self._caps)
        if script.needs_vm or parts.runtime.vm:
            return Host(system.nodename, parts.vm.kernel, system.machine, parts.vm.name, caps=caps)
        sandbox = parts.sandbox
        return Host(system.nodename, system.release, system.machine, sandbox.name, sandbox.lowered_limits, caps)

    def check(self) -> None:
        self._components.sandbox.check()

    def check_vm(self, stop: threading.Event) -> None:
        self._components.vm.set_up(stop)

    def sandbox_for(self, script: Script) -> Sandbox:
        return self._caps.applied_to(self._components.vm if script.needs_vm else self._components.sandbox)

    def find(self, source: Source, pin: Pin | None = None) -> Image | None:
        if self._chosen:
            built = self._chosen.generations.find(source, pin)
        else:
            built = self._cache_without_sandbox.find(source) if self._cache_without_sandbox else None
        return built.image if built else None

    def ensure(self, source: Source, report: Report, stop: threading.Event, pin: Pin | None = None) -> Image:
        return self._components.generations.ensure(source, report, stop, pin).image

    def refresh(self, source: Source, report: Report, stop: threading.Event, since: datetime) -> Image:
        self._components.cache.ensure(source, report, stop, since)
        self._components.generations.forget(source)
        return self.ensure(source, report, stop)

    def collect(
        self, sources: Sequence[Source], grace: timedelta, has_ended: Callable[[str], bool], *, dry_run: bool
    ) -> Iterator[Leftover]:
        from crossver_workers.sandbox.vm import checkpoints

        cache = (
            self._components.cache
            if self._chosen or self._runtime_name or not self._cache_without_sandbox
            else self._cache_without_sandbox
        )
        yield from cache.collect(sources, grace, has_ended, dry_run=dry_run)
        yield from self._builds.collect(grace, dry_run=dry_run)
        yield from checkpoints.collect(self._path, dry_run=dry_run)

    def export(self, source: Source, target: Target, file: BinaryIO, report: Report, stop: threading.Event) -> str:
        from crossver_workers.images.export.exporting import Export

        built = self._components.generations.ensure(source, report, stop)
        return Export(self._components.storage, built, report, stop).write(target, file)

    def measure(
        self,
        source: Source,
        target: Target,
        reproducer: Reproducer,
        params: Params,
        stop: threading.Event,
        pin: Pin | None = None,
        roles: Roles | None = None,
        may_share_boot: bool = False,
    ) -> tuple[Observation, Image]:
        script = reproducer.script
        root, image, built = self.prepare(source, target, reproducer, stop, pin)
        others = self._roots_of(roles or {}, reproducer, stop, pin)
        measure = partial(subjects.measure, setup_timeout=reproducer.setup_timeout, stop=stop)
        sandbox = self.sandbox_for(script)
        if may_share_boot:
            sandbox = AdjustedSandbox(sandbox, sharing_its_boot)
        return measure(sandbox, root, target, script, params, roles=others, built=built), image

    def prepare(
        self, source: Source, target: Target, reproducer: Reproducer, stop: threading.Event, pin: Pin | None = None
    ) -> tuple[Root, Image, BuildResult | None]:
        """Makes what all of a reproducer's cells on one target share: their root, its image, and `build`'s result."""
        script, generation = reproducer.script, self._image_for(source, target, reproducer, stop, pin)
        root, image = generation.root_of(target), generation.image
        if not script.build:
            return root, image, None
        # A build needs no kernel of its own, and would be slow under emulation.
        sandbox = self._caps.applied_to(self._components.sandbox)
        build = partial(run_build, sandbox, root, script, reproducer.setup_timeout, self.disk_cap, stop)
        result = self._builds.result(script, image, target, build, stop, pin.run if pin else None)
        # It may have been built under a higher cap.
        require_room(result.archive or b"", self.disk_cap)
        return root, image, result

    def image_for(
        self, source: Source, target: Target, reproducer: Reproducer, stop: threading.Event, pin: Pin | None = None
    ) -> Image:
        return self._image_for(source, target, reproducer, stop, pin).image

    def open_shell(
        self,
        source: Source,
        target: Target,
        reproducer: Reproducer,
        params: Params,
        stop: threading.Event,
        *,
        terminal: bool,
        roles: Roles | None = None,
    ) -> Observation:
        from crossver_workers.subjects.shells import open_shell

        root, _, built = self.prepare(source, target, reproducer, stop)
        console = Console.TERMINAL if terminal else Console.PIPES
        others = self._roots_of(roles or {}, reproducer, stop, None)
        sandbox = self.sandbox_for(reproducer.script)
        return open_shell(sandbox, root, target, reproducer, params, console, stop, others, built)

    def close(self) -> None:
        if self._chosen:
            self._chosen.close()

    def _roots_of(self, roles: Roles, reproducer: Reproducer, stop: threading.Event, pin: Pin | None) -> RoleRoots:
        return {
            role: (target, self._image_for(source, target, reproducer, stop, pin).root_of(target))
            for role, (source, target) in roles.items()
        }

    def _image_for(
        self, source: Source, target: Target, reproducer: Reproducer, stop: threading.Event, pin: Pin | None
    ) -> Built:
        built = self._components.generations.ensure(source, lambda _: None, stop, pin)
        if target not in built.image.targets:
            raise BuildError(f"this machine's image of {source.name} does not hold {target}")
        layer = subjects.layer_for(reproducer.script, built.image)
        return self._components.generations.layer(source, built, layer, stop, pin) if layer else built
