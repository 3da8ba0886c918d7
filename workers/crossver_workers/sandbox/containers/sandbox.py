"""Implements `Sandbox` with a container engine."""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit
from crossver.domain.reproducers.model import User
from crossver_workers.container_engines import ABSENT, PROBE_IMAGE, Engine, error_message, forget_variant
from crossver_workers.image_roots import EngineRoot, Root
from crossver_workers.sandbox.containers import startup
from crossver_workers.sandbox.containers.channel import started
from crossver_workers.sandbox.containers.combining import combined
from crossver_workers.sandbox.containers.console import ConsoleRelay
from crossver_workers.sandbox.containers.container import created
from crossver_workers.sandbox.containers.engine_info import EngineInfo, engine_info_of
from crossver_workers.sandbox.containers.monitor import Monitor
from crossver_workers.sandbox.containers.options import options_for
from crossver_workers.sandbox.interface import Capture, SandboxSpec
from crossver_workers.sandbox.running_cells import RunningCells

_NEEDS = {
    "podman": "it needs podman 4 or later, and an ordinary user needs 65536 ids in /etc/subuid and /etc/subgid",
    "docker": "it needs Docker 20.10 or later",
}


class EngineSandbox:
    """Starts nothing until it is used. Threads and forked processes may share one."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cells = RunningCells()
        self._passed = False
        self.lowered_limits: Mapping[str, int] = {}

    @property
    def name(self) -> str:
        return self._engine_info.title

    def check(self) -> None:
        """Starts a container with a cluster's options, which demand the most, on an image that has no programs."""
        if self._passed:
            return
        engine_info, name = self._engine_info, self._engine.name
        spec = SandboxSpec(EngineRoot(PROBE_IMAGE), (ABSENT,), User.ROOT, seconds=0, hosts_cluster=True)
        try:
            with created(self._client, options_for(engine_info, spec), PROBE_IMAGE, spec.argv) as container:
                # podman can pass its streams through only while the client stays attached.
                output = self._client.attempt(
                    "start", *(["--attach"] if engine_info.direct else []), container.name
                ).stderr
                users = (
                    container.describe(".HostConfig.UsernsMode") if engine_info.podman and not engine_info.ids else ""
                )
            if ABSENT.encode() not in output:
                raise SandboxError(error_message(output))
        except SandboxError as error:
            forget_variant(self._engine)
            raise SandboxError(f"{name} cannot start a sandbox: {error}; {_NEEDS[name]}") from None
        except OSError as error:
            raise SandboxError(f"the sandbox cannot start: {error}") from error
        if not (engine_info.ids or engine_info.remaps or engine_info.in_a_vm or users == "private"):
            raise startup.host_root_error(name)
        self._passed = True

    def run(self, spec: SandboxSpec, stop: threading.Event) -> Capture:
        with self._cells.one_more(stop) as stopped:
            return self._run(spec, list(map(self._kept, (spec.root, *spec.other_roots))), stop, stopped)

    def close(self) -> None:
        self._cells.end_all()

    @cached_property
    def _engine_info(self) -> EngineInfo:
        return engine_info_of(self._engine)

    @cached_property
    def _client(self) -> Engine:
        """Turns off podman's default mounts, which put the host's subscription secrets in every container."""
        more = ("--default-mounts-file=/dev/null",) if self._engine_info.direct else ()
        return replace(self._engine, command=(*self._engine.command, *more))

    def _kept(self, root: Root) -> EngineRoot:
        if not isinstance(root, EngineRoot):
            raise SandboxError(f"{self._engine.name} cannot start {root}, an image that it does not keep")
        return root

    def _run(
        self, spec: SandboxSpec, roots: list[EngineRoot], stop: threading.Event, stopped: Callable[[], bool]
    ) -> Capture:
        image = combined(self._engine, roots, stopped) if spec.other_roots else roots[0].id
        engine_info, cap = self._engine_info, spec.caps.output
        options = [*options_for(engine_info, spec), "--entrypoint=/bin/sh"]
        with created(self._client, options, image, startup.SHELL_ARGUMENTS) as container:
            startup.before_start(engine_info, container, spec)
            with ExitStack() as undo:
                console_relay = spec.console and undo.enter_context(
                    closing(ConsoleRelay(container, spec.console, stop))
                )
                channel = undo.enter_context(started(container, cap))
                startup.after_start(engine_info, container, spec, channel, stopped)
                on_console = console_relay.serve if console_relay else lambda _: None
                ending = Monitor(engine_info, container, spec, channel, on_console).until_the_end(stopped)
                if console_relay and not ending.hit:
                    console_relay.let_finish(stopped)
            reports, whole = container.reports(cap + 1) if ending.has_reports else ({}, True)
        self.lowered_limits = ending.lowered_limits
        cut = (
            channel.stdout.cut
            or channel.stderr.cut
            or not whole
            or any(len(report) > cap for report in reports.values())
        )
        return Capture(
            ending.exit_code,
            bytes(channel.stdout.kept),
            bytes(channel.stderr.kept),
            {name: report[:cap] for name, report in reports.items()},
            tuple(limit for limit in Limit if limit in ending.hit or (cut and limit is Limit.OUTPUT)),
            ending.lost.seconds,
        )
