"""Wraps a sandbox, to change each spec before it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from threading import Event

from crossver_workers.sandbox.interface import Capture, File, Sandbox, SandboxSpec


@dataclass(frozen=True, slots=True)
class AdjustedSandbox:
    inner: Sandbox
    adjust: Callable[[SandboxSpec], SandboxSpec]

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def lowered_limits(self) -> Mapping[str, int]:
        return self.inner.lowered_limits

    def check(self) -> None:
        self.inner.check()

    def run(self, spec: SandboxSpec, stop: Event) -> Capture:
        return self.inner.run(self.adjust(spec), stop)

    def close(self) -> None:
        self.inner.close()


def with_files(sandbox: Sandbox, *files: File) -> Sandbox:
    return AdjustedSandbox(sandbox, lambda spec: replace(spec, files=(*spec.files, *files)))
