"""What the use cases need of a machine that measures. It is an interface, since they cannot import the workers."""

import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Protocol

from crossver.domain.events import Host
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Leftover, Pin, Source


class Runner(Protocol):
    """It keeps to the generation of a source that it first gave: for each pin, and with none, for its whole life."""

    @property
    def host(self) -> Host: ...

    def check(self) -> None:
        """Raises SandboxError, with the remedy, where no sandbox can start."""

    def find(self, source: Source, pin: Pin | None = None) -> Image | None: ...

    def ensure(
        self, source: Source, report: Callable[[str], None], stop: threading.Event, pin: Pin | None = None
    ) -> Image:
        """Builds the image unless it is there. Raises BuildError or StoppedError."""

    def refresh(self, source: Source, report: Callable[[str], None], stop: threading.Event, since: datetime) -> Image:
        """As `ensure`, but an image that is older, or a base that is, gets a new generation."""

    def collect(
        self, sources: Sequence[Source], grace: timedelta, has_ended: Callable[[str], bool], *, dry_run: bool
    ) -> Iterator[Leftover]:
        """Removes the generations that these sources would not use now, unless a process or a run still does."""

    def measure(
        self,
        source: Source,
        target: Target,
        reproducer: Reproducer,
        params: Params,
        stop: threading.Event,
        pin: Pin | None = None,
    ) -> tuple[Observation, Image]:
        """One attempt, and the image that it ran on. Raises SandboxError, BuildError or StoppedError."""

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
        """As `measure`, with a shell for the script, relayed to this process's standard streams until it ends."""
