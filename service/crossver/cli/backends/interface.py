"""What a command can ask of a backend. `Wiring.backend` chooses the implementation from the settings."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias
from uuid import UUID

from crossver.app.queries.questions import Question
from crossver.domain.errors import StoppedError
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.selectors import Selector
from crossver.domain.targets.subjects import BUILT_IN
from crossver.domain.text.plurals import counted
from crossver.render.formats import Printed
from crossver.render.json.shapes import Redaction
from crossver.wiring import NOT_THROUGH_A_SERVICE

if TYPE_CHECKING:
    from crossver.app.rehearsals.generating import SiteFiles
    from crossver.cli.backends.store import StoreBackend

Renderer: TypeAlias = Callable[[str, bool], Printed]
"""Renders one answer, given a format and whether to print outputs in full."""


@dataclass(frozen=True, slots=True)
class RunArguments:
    """What `crossver run` was asked to measure, before the names are resolved."""

    names: Sequence[str]
    recorded: bool
    on: Sequence[Selector]
    params: Mapping[str, tuple[str, ...]]
    tags: Sequence[str]
    skipped_tags: Sequence[str]
    repeat: int
    fit: bool


class Backend(ABC):
    def __init__(self) -> None:
        self._known_subjects = set(BUILT_IN)

    @abstractmethod
    def on_this_machine(self, refusal: str = NOT_THROUGH_A_SERVICE) -> "StoreBackend":
        """Returns this backend if it opens the store itself. Otherwise it raises InputError with the refusal."""

    def answer(self, question: Question[object], format: str, full: bool = False) -> Printed:
        return self.renderer(question)(format, full)

    @abstractmethod
    def renderer(self, question: Question[object]) -> Renderer: ...

    def check_subject(self, name: str) -> None:
        """Raises InputError unless a subject or an implementation has this name."""
        if name not in self._known_subjects:
            self._look_up_subject(name)
            self._known_subjects.add(name)

    @abstractmethod
    def _look_up_subject(self, name: str) -> None: ...

    @abstractmethod
    def list_targets(self, on: Sequence[Selector], format: str) -> Printed: ...

    @abstractmethod
    def ask(self, one_off: Reproducer, on: Sequence[Selector], repeat: int, concurrency: int | None) -> str:
        """Measures a one-off, and returns the run's id once the run has ended."""

    @abstractmethod
    def run(self, arguments: RunArguments, concurrency: int | None) -> str:
        """Measures the named reproducers, and returns the run's id once the run has ended."""

    @abstractmethod
    def rehearse(self, site: "SiteFiles", old: Selector, new: Selector, concurrency: int | None) -> str:
        """Rehearses a site's upgrade, and returns the run's id once the run has ended."""

    @abstractmethod
    def queue(self, arguments: RunArguments) -> str:
        """Queues a run for workers, and returns its id at once. Call `wake_workers` next."""

    def wait_for_sign_of_life(self, run: str, stop: threading.Event) -> None:  # noqa: B027
        """Returns once `retry` can tell whether the run's command is alive, if this backend can wait for that."""

    @abstractmethod
    def retry(self, run: str, *, detach: bool) -> str | None:
        """Queues any cells that erred or were abandoned as a new run. Call `complete` or `wake_workers` next."""

    @abstractmethod
    def wake_workers(self, run: str) -> None: ...

    def complete(self, run: str, concurrency: int | None, stop: threading.Event) -> None:
        """Takes a run that this command requested to its end. If `stop` is set first, the run is cancelled."""
        self._measure_or_wait(run, concurrency, stop)
        if stop.is_set():
            left = self.cancel(run, "its command was interrupted")
            raise StoppedError(f"stopped with {counted(left, 'cell')} to go; what was measured is kept")

    def _measure_or_wait(self, run: str, concurrency: int | None, stop: threading.Event) -> None:
        self.wait(run, stop)

    @abstractmethod
    def wait(self, run: str, stop: threading.Event) -> None:
        """Shows progress until the run has ended or is abandoned, or `stop` is set. It measures nothing."""

    @abstractmethod
    def cancel(self, run: str, cause: str) -> int:
        """Returns how many cells were still to be measured."""

    @abstractmethod
    def end_lost_runs(self) -> None: ...

    def page_of(self, run: str, kind: str = "runs") -> str | None:
        """Returns the address of the run's page, if a server is known to have one."""
        return None

    @abstractmethod
    def keep(self, name: str, title: str | None) -> str: ...

    @abstractmethod
    def unkeep(self, name: str) -> str: ...

    @abstractmethod
    def add_note(self, outcome: UUID, text: str, link: str) -> UUID: ...

    @abstractmethod
    def withdraw_note(self, note: UUID) -> None: ...

    @abstractmethod
    def retract(self, outcome: UUID, reason: str) -> Sequence[UUID]: ...

    @abstractmethod
    def redact(self, what: str | UUID, reason: str, *, dry_run: bool) -> Redaction:
        """`what` is a reproducer's name or an outcome's id. A dry run only says what would go."""
