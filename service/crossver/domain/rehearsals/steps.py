"""Reads how each step of an upgrade went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from crossver.domain.rehearsals.transcripts import entries_of, is_complete

START, END = "start", "end"
"""The checks of the end, at which the jobs are let go, count as those of the last step."""
CHECKS = {
    "restart": ("the new version takes over", "the new version does not take over"),
    "nodes": ("the nodes answer", "a node is drained or does not answer"),
    "queue": ("the queue survived", "the queue did not survive"),
    "history": ("the history is whole", "the accounting history is not whole"),
    "jobs": ("the jobs ran to their end", "the jobs did not run to their end"),
}
"""Each check has the words for when it holds, and for when it fails."""

_TOO_SLOW = "was not ready in time"


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    checks: Mapping[str, bool] = field(default_factory=dict)
    """A check that was not made is left out."""
    words: Sequence[str] = ()
    """These are what the daemons and the commands said of the checks that failed."""

    @property
    def ok(self) -> bool | None:
        """This is None if the step was not tried."""
        return all(self.checks.values()) if self.checks else None

    @property
    def result(self) -> str:
        return {True: "ok", False: "FAILED", None: "not tried"}[self.ok]

    @property
    def summary(self) -> str:
        shown = {name: held for name, held in self.checks.items() if not held or (self.ok and name != "restart")}
        return ", ".join(CHECKS[name][not held] for name, held in shown.items())

    @property
    def message(self) -> str | None:
        return "\n".join([self.summary, *self.words]) if self.ok is False else None

    @property
    def was_refused(self) -> bool:
        """Tells whether a daemon stopped by itself, which a slow machine cannot explain."""
        return self.checks.get("restart") is False and not any(_TOO_SLOW in line for line in self.words[:1])


@dataclass(frozen=True, slots=True)
class Upgrade:
    start: Step
    """These are the checks before the first step. One that fails there is not made again."""
    steps: Sequence[Step]
    is_complete: bool
    reached_the_end: bool

    @property
    def failed(self) -> Step | None:
        return next((step for step in self.steps if step.ok is False), None)


def upgrade_of(output: str, *, has_accounting: bool) -> Upgrade:
    entries = entries_of(output)

    def step(name: str) -> Step:
        stages = (name, END) if name == "clients" else (name,)
        own = [entry for entry in entries if entry.stage in stages and entry.name in CHECKS]
        held = {entry.name: entry.verdict == "ok" for entry in own}
        words = [line for entry in own for line in entry.words]
        return Step(name, {check: held[check] for check in CHECKS if check in held}, words)

    names = [*["accounting"] * has_accounting, "controller", "nodes", "clients"]
    return Upgrade(
        step(START), list(map(step, names)), is_complete(entries), any(entry.stage == END for entry in entries)
    )
