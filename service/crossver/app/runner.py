"""What the use cases need of a machine that measures. It is an interface, since they cannot import the workers."""

import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import BinaryIO, Protocol

from crossver.domain.events import Host
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Params, Reproducer, Script
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Leftover, Pin, Roles, Source


class Runner(Protocol):
    """Builds images and measures cells.

    Once it has returned a generation of a source, it keeps using that generation: for the same pin, or for its whole
    life if there is no pin.
    """

    def host_for(self, script: Script) -> Host:
        """Describes this machine, with the guest's kernel and the accelerator if the script runs in a virtual one."""

    def check(self) -> None:
        """Raises SandboxError, with the remedy, where no sandbox can start."""

    def check_vm(self, stop: threading.Event) -> None:
        """Sets up what a virtual machine needs. Raises SandboxError, with the remedy, where none can start."""

    def find(self, source: Source, pin: Pin | None = None) -> Image | None: ...

    def ensure(
        self, source: Source, report: Callable[[str], None], stop: threading.Event, pin: Pin | None = None
    ) -> Image:
        """Builds the image unless it is there. Raises BuildError or StoppedError."""

    def refresh(self, source: Source, report: Callable[[str], None], stop: threading.Event, since: datetime) -> Image:
        """Works like `ensure`, but builds a new generation if the image or its base is older than `since`."""

    def collect(
        self, sources: Sequence[Source], grace: timedelta, has_ended: Callable[[str], bool], *, dry_run: bool
    ) -> Iterator[Leftover]:
        """Removes the generations that these sources would not use now, unless a process or a run still does."""

    def export(
        self, source: Source, target: Target, file: BinaryIO, report: Callable[[str], None], stop: threading.Event
    ) -> str:
        """Writes the target's image to an empty, seekable file, and returns the name under which an engine loads it."""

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
        """Makes one attempt, and also returns its image. Raises SandboxError, BuildError or StoppedError.

        The SandboxError is a StarvedError if a time limit ran out while the host kept the cell from running.
        With `may_share_boot`, an emulated cluster may go on from the state in which it booted for an earlier cell.
        """

    def image_for(
        self, source: Source, target: Target, reproducer: Reproducer, stop: threading.Event, pin: Pin | None = None
    ) -> Image:
        """Returns the image that `measure` uses for this target, which has the reproducer's packages."""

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
        """Works like `measure`, but runs a shell in place of the script, on this process's standard streams."""
