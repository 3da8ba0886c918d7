"""Collects the evidence for a cell's result: its raw output, where it was measured, and its earlier outcomes."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from crossver.app.queries.check_tables import CheckTable, check_table_of
from crossver.app.queries.latest import ResultReader
from crossver.app.queries.results import Result
from crossver.app.queries.show import reproducer_named
from crossver.app.queries.summaries import summaries_of
from crossver.app.queries.timelines import Bar, bars_of
from crossver.app.queries.views import Answer, letter_of
from crossver.domain.checks.reports import both_ends
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.events import OutcomeRenormalised, Recorded
from crossver.domain.outcomes.caveats.host_limits import describe_limits
from crossver.domain.outcomes.cells import Cell
from crossver.domain.outcomes.normalise import Replacement, as_text, replacements_in, rules_digest
from crossver.domain.outcomes.observations import STDOUT_REPORT, WORKAROUNDS, Observation, Timeline
from crossver.domain.outcomes.summary import Summary
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.sources import Image
from crossver.domain.text.quoting import quoted
from crossver.domain.text.times import format_time
from crossver.store import blobs
from crossver.store.database import Database, Transaction
from crossver.store.reads import records, renormalisations
from crossver.store.reads.records import Record

HISTORY = 90
_REPORTS, _REPORT_LENGTH = 20, 50_000
_DRAIN = re.compile(r"\bdrain", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class DaemonLog:
    name: str
    lines: Sequence[str]
    drain_lines: Sequence[int]
    """These are the indexes of the lines that mention the drain."""


@dataclass(frozen=True, slots=True)
class PastOutcome:
    result: Result
    number: int | None
    """Behaviours are numbered from 0 in order of appearance in the history. It is None if the outcome has none."""
    summary: Summary | None
    """This says what sets the behaviour apart from the others in the history."""

    @property
    def sign(self) -> str:
        if self.number is None or self.result.retraction:
            return self.result.state
        return letter_of(self.number) + "!" * bool(self.result.behaviour and self.result.behaviour.drained)


@dataclass(frozen=True, slots=True)
class Evidence:
    result: Result
    as_run: Reproducer
    observation: Observation | None
    replacements: Sequence[Replacement]
    masks_changed: bool
    """This is true if the outcome was masked by other built-in masks than today's, which `replacements` uses."""
    image: Image | None
    history: Sequence[PastOutcome]
    """The oldest outcome comes first."""
    more_history: bool
    renormalised: Recorded[OutcomeRenormalised] | None = None

    @property
    def raw(self) -> dict[str, str]:
        raw = self.observation
        return {"stdout": as_text(raw.stdout), "stderr": as_text(raw.stderr)} if raw else {}

    @property
    def checks(self) -> CheckTable | None:
        return check_table_of([replace(self.result, others=())])

    @property
    def logs(self) -> list[DaemonLog]:
        """Returns the daemons' logs, starting with those that mention a drain, and a suite's first few reports."""
        if not self.observation:
            return []
        nodes = self.observation.cluster.nodes if self.observation.cluster else ()
        reasons = [node.reason or "" for node in nodes if node.drained]
        evidence = self.observation.evidence
        logs = [_daemon_log(name, as_text(evidence[name]), reasons) for name in evidence if name != WORKAROUNDS]
        files = [each for each in (self.observation.check_reports or {}).items() if each[0] != STDOUT_REPORT]
        logs += (_daemon_log(path, both_ends(as_text(raw), _REPORT_LENGTH), ()) for path, raw in files[:_REPORTS])
        return sorted(logs, key=lambda log: not log.drain_lines)

    @property
    def timeline(self) -> Timeline | None:
        return self.observation.timeline if self.observation else None

    @property
    def bars(self) -> list[Bar]:
        return bars_of(self.timeline) if self.timeline else []

    @property
    def provenance(self) -> dict[str, str]:
        event, host = self.result.record.event, self.result.record.event.host
        renormalised, suite = self.renormalised, self.result.suite
        facts = {
            "outcome": self.result.record.id,
            "cell": event.cell.key,
            "run": event.run,
            "exit code": suite and suite.exit_code is not None and f"{suite.exit_code}, not compared",
            "revision": event.revision,
            "source": event.cell.target.source,
            "image": event.image,
            **{f"{each.role} started on": f"{each.target.selector}, image {each.image}" for each in event.roles},
            "workarounds": self.observation and as_text(self.observation.evidence.get(WORKAROUNDS, b"")).strip(),
            "masks": renormalised.event.rules if renormalised else event.rules,
            "renormalised": renormalised and format_time(renormalised.occurred_at),
            "observation": event.observation,
            "origin": self.result.record.origin,
            "host": host and f"{host.name}, Linux {host.kernel}, {host.architecture}",
            "sandbox": host and host.sandbox,
            "raised caps": host and host.caps,
            "lowered limits": host and describe_limits(host.limits),
            "took": event.seconds and f"{event.seconds:g} s",
        }
        return {name: str(fact) for name, fact in facts.items() if fact}

    @property
    def command(self) -> str:
        return command_for(self.result.record.event.cell)


@dataclass(frozen=True, slots=True)
class AnswerEvidence:
    answer: Answer
    cells: Sequence[Evidence]


def command_for(cell: Cell) -> str:
    params = (word for name, value in cell.params.items() for word in ("--param", f"{name}={value}"))
    name = ["--", cell.reproducer] if cell.reproducer.startswith("-") else [cell.reproducer]
    return shlex.join(["crossver", "run", "--on", cell.target.selector, *params, "--recorded", *name])


def of_answer(store: Database, answer: Answer, as_of: datetime | None = None) -> AnswerEvidence:
    with store.read() as tx:
        reader = ResultReader(tx, as_of, current_code=True)
        return AnswerEvidence(answer, [_evidence(tx, reader, result.record, as_of) for result in answer.results])


def of_outcome(store: Database, id: UUID, as_of: datetime | None = None) -> Evidence:
    with store.read() as tx:
        record = records.outcome(tx, id, as_of)
        if as_of and record.occurred_at > as_of:
            raise UnknownNameError(f"outcome {id} had not yet been measured at that time")
        return _evidence(tx, ResultReader(tx, as_of, current_code=True), record, as_of)


def of_cell(store: Database, key: str, as_of: datetime | None = None) -> Evidence:
    with store.read() as tx:
        if not key.isprintable() or not (newest := records.of_cell(tx, key, 1, as_of)):
            raise UnknownNameError(f"no cell with the key {quoted(key)} has been measured")
        cell = newest[0].event.cell
        latest = [
            record for record in records.latest_outcomes(tx, [cell.reproducer], as_of) if record.event.cell == cell
        ]
        return _evidence(tx, ResultReader(tx, as_of, current_code=True), (latest or newest)[0], as_of)


def _evidence(tx: Transaction, reader: ResultReader, record: Record, as_of: datetime | None) -> Evidence:
    event = record.event
    current = reproducer_named(tx, event.cell.reproducer, as_of)
    as_run = reader.measurements.as_run(event.run, current.id)
    past = records.of_cell(tx, event.cell.key, HISTORY + 1, as_of)
    if past[HISTORY:] and record.occurred_at <= past[HISTORY].occurred_at:
        past = records.of_cell(tx, event.cell.key, HISTORY + 1, record.occurred_at)
    observation = blobs.get(tx, event.observation, Observation) if event.observation else None
    image = records.image(tx, event.image) if event.image else None
    renormalised = renormalisations.newest(tx, [record.id], as_of).get(record.id)
    masked_by = blobs.get(tx, renormalised.event.definition, Reproducer) if renormalised else as_run
    rules = renormalised.event.rules if renormalised else event.rules
    return Evidence(
        reader.single(current, record),
        as_run,
        observation,
        _replacements(observation, masked_by) if observation and event.behaviour else [],
        bool(rules) and rules != rules_digest(masked_by.masks, masked_by.unordered),
        blobs.get(tx, image.description, Image) if image else None,
        _numbered([reader.result(current, [each]) for each in reversed(past[:HISTORY])]),
        len(past) > HISTORY,
        renormalised,
    )


def _replacements(observation: Observation, reproducer: Reproducer) -> list[Replacement]:
    try:
        return replacements_in(observation, reproducer.masks)
    except InputError:
        return []  # The mask is too slow on this machine.


def _numbered(results: Sequence[Result]) -> list[PastOutcome]:
    digests = [result.record.event.behaviour for result in results]
    seen = {
        digest: (each.behaviour, each.cut)
        for each, digest in zip(results, digests, strict=True)
        if digest and each.behaviour
    }
    summaries = summaries_of(seen, results[0].target.subject) if seen else {}
    return [
        PastOutcome(result, list(seen).index(digest), summaries[digest]) if digest else PastOutcome(result, None, None)
        for result, digest in zip(results, digests, strict=True)
    ]


def _daemon_log(name: str, text: str, drain_reasons: Sequence[str]) -> DaemonLog:
    def mentions_drain(line: str) -> bool:
        return bool(_DRAIN.search(line)) or any(reason and reason in line for reason in drain_reasons)

    lines = text.removesuffix("\n").split("\n")
    return DaemonLog(name, lines, [index for index, line in enumerate(lines) if drain_reasons and mentions_drain(line)])
