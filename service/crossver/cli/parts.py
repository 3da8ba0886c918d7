"""What the commands need from the composition root."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from crossver.app.runner import Runner
    from crossver.cli.backends.remote import Remote
    from crossver.domain.doctor import Probe
    from crossver.domain.targets.releases import Package
    from crossver.domain.targets.selectors import Selector
    from crossver.domain.targets.sources import Source
    from crossver.settings import Settings
    from crossver.store.database import Database


class Broker(Protocol):
    def wake(self, count: int) -> None: ...


class Parts(Protocol):
    @property
    def settings(self) -> "Settings": ...

    @property
    def sources(self) -> "Sequence[Source]": ...

    @property
    def store(self) -> "Database": ...

    @property
    def runner(self) -> "Runner": ...

    @property
    def broker(self) -> Broker: ...

    @property
    def remote(self) -> "Remote": ...

    def labels_of(self, package: "Package") -> list[str]: ...

    def probes(self) -> "list[Probe]": ...

    def work_through(self, run: str, jobs: int | None, stop: threading.Event, tick: Callable[[], None]) -> None: ...

    def work_for_broker(self, concurrency: int | None, on: "Sequence[Selector]") -> None: ...

    def beating(self, wake: Callable[[int], None]) -> AbstractContextManager[None]: ...

    def serve(
        self,
        host: str,
        port: int,
        jobs: int | None,
        announce: Callable[[str], None],
        *,
        schedule: bool = False,
        invite: bool = False,
    ) -> None: ...

    def write_site(self, folder: Path, as_of: datetime | None) -> int: ...
