"""What is known of one cell, and what a reader should be told with it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock

from cachetools import LRUCache, cached

from crossver.app.queries.suite_evidence import SuiteEvidence
from crossver.app.queries.summaries import summaries_of
from crossver.domain.checks.comparing import compared, varying
from crossver.domain.checks.model import some_of
from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.outcomes.caveats.model import Caveat, Measurement
from crossver.domain.outcomes.caveats.rules import caveats_of
from crossver.domain.outcomes.cut_output import alike_up_to_the_cut
from crossver.domain.outcomes.documented import Accord, Documented, documented
from crossver.domain.outcomes.expectations import Judgement, judge
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import with_sorted_lines
from crossver.domain.outcomes.summary import Summary, summary_of
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.roles import describe_roles
from crossver.domain.targets.spans import selector_among
from crossver.domain.text.excerpts import last_lines
from crossver.domain.text.times import format_readable
from crossver.store.reads.notes import Note
from crossver.store.reads.records import Record
from crossver.store.reads.retractions import Retraction
from crossver.store.work.scheduled_files import Departure

WITH_A_CAVEAT = ", with a caveat"
"""This follows every headline that a caveat applies to."""
FILE_GONE = "file gone"
_LAST_LINES = 6


@dataclass(frozen=True)
class Result:
    """What is known of one cell."""

    reproducer: Reproducer
    record: Record
    behaviour: Behaviour | None
    """This is None if the cell was cancelled, ended in an error or was redacted."""
    stale: bool = False
    others: tuple[Behaviour, ...] = ()
    """These are the other behaviours that a flaky cell has had recently."""
    erred: Record | None = None
    """This is set if the cell's newest record is an error that came after `record`."""
    notes: Sequence[Note] = ()
    retraction: Retraction | None = None
    redacted: Record | None = None
    """This is set if the cell's newest record came after `record`, and was redacted."""
    known: frozenset[Target] = field(default=frozenset(), repr=False, compare=False)
    """These are all the targets on record, shown or not. They decide whether a name needs to include its source."""
    measurement: Measurement | None = field(default=None, repr=False, compare=False)
    peers: Sequence[Measurement] = field(default=(), repr=False, compare=False)
    """These are the measurements of the same row, in the order of their targets. Some caveats compare with them."""
    departure: Departure | None = None
    """This is set if the reproducer's file left a schedule after this was measured."""
    suite: SuiteEvidence | None = field(default=None, repr=False, compare=False)
    repeats: tuple[Behaviour, ...] = field(default=(), repr=False, compare=False)
    """These are the behaviours of the records that this was picked from. In a run's answer, they are that run's."""

    @cached_property
    def target(self) -> Target:
        return self.record.event.cell.target

    @property
    def name(self) -> str:
        return selector_among(self.target, self.known)

    @cached_property
    def outcome(self) -> str:
        return str(self.record.id)

    @property
    def anchor(self) -> str:
        return anchor_of(self.record.event.cell.params)

    @property
    def check_messages(self) -> Mapping[str, str]:
        return self.suite.messages if self.suite else {}

    @property
    def last_words(self) -> dict[str, str]:
        """Returns the end of a suite's streams, where something went wrong and no check's message says what."""
        if not (self.suite and (seen := self.behaviour)):
            return {}
        streams = {"stdout": self.suite.stdout, "stderr": self.suite.stderr}
        if seen.suite_ended:
            unexplained = any(name not in self.check_messages for name in seen.failing_checks)
            streams = {"stderr": self.suite.stderr} if unexplained else {}
        return {name: last_lines(text, _LAST_LINES) for name, text in streams.items() if text}

    @property
    def suite_errors(self) -> list[str]:
        """Says how the suite did not end properly, with any details that its report gave."""
        errors = self.behaviour.suite_errors if self.behaviour else ()
        return [": ".join(filter(None, ["suite error", error, self.check_messages.get(error)])) for error in errors]

    @property
    def flaky(self) -> bool:
        return bool(self.others)

    @cached_property
    def order_varies(self) -> bool:
        """This is true if the cell is flaky, but only in the order of its lines."""
        return self.flaky and len(set(map(with_sorted_lines, self.all_seen))) == 1

    @cached_property
    def digest(self) -> Digest | None:
        """Returns the behaviour's digest, or None if the result is stale, is retracted or has no behaviour."""
        return None if self.stale or self.retraction else self.record.event.behaviour

    @cached_property
    def may_drain(self) -> bool:
        """This is true if any recent behaviour of the cell drains a node, even if the latest one does not."""
        return bool(self.digest) and any(behaviour.drained for behaviour in self.all_seen)

    @property
    def all_seen(self) -> Sequence[Behaviour]:
        """Returns the latest behaviour and the other recent ones, starting with those that drain a node."""
        own = (self.behaviour,) if self.behaviour else ()
        return sorted((*own, *self.others), key=lambda behaviour: not behaviour.drained) if self.others else own

    @property
    def worst_summary(self) -> Summary | None:
        if self.may_drain and self.behaviour and not self.behaviour.drained:
            return Summary("sometimes DRAINS", summary_of(self.all_seen[0], self.target.subject).detail)
        return self.summary

    @cached_property
    def summary(self) -> Summary | None:
        """Says what sets the behaviour apart from those of its peers. In a row, its group's summary is cheaper."""
        if not self.behaviour:
            return None
        cuts = {compared(peer.behaviour): peer.cut for peer in self.peers} | {self.behaviour: self.cut}
        row = {behaviour.digest: (behaviour, cut) for behaviour, cut in cuts.items()}
        return summaries_of(row, self.target.subject)[self.behaviour.digest]

    @property
    def state(self) -> str:
        """Says in one word why the result cannot be compared. It has a meaning only if `digest` is None."""
        return "retracted" if self.retraction else "stale" if self.behaviour else self.record.event.status

    @property
    def why_unanswered(self) -> str | None:
        if self.digest:
            return None
        why = "measured before the reproducer was edited" if self.behaviour else self.record.event.cause
        return f"{self.state}: {self.retraction.event.reason if self.retraction else why}"

    @property
    def remarks(self) -> list[str]:
        notes = (f"note: {note.event.text} {note.event.link}".rstrip() for note in self.notes)
        return [*self.warnings, *notes] if self.digest else self.warnings

    @property
    def warnings(self) -> list[str]:
        manual = [self.documented.remark] if self.documented and self.documented.accord is not Accord.AGREES else []
        failures = (f"FAIL: {failure}" for failure in self.failures)
        return [*failures, *self.notices, *self.cautions, *manual] if self.digest else list(self.notices)

    @cached_property
    def caveats(self) -> Sequence[Caveat]:
        return caveats_of(self.measurement, self.peers) if self.measurement else ()

    @property
    def cut(self) -> tuple[str, ...]:
        """Names the streams whose end is not compared, because it was past the cap on output."""
        return self.measurement.cut if self.measurement and not self.suite else ()

    @property
    def obsolete_settings(self) -> Sequence[str]:
        return self.measurement.logs.obsolete_settings if self.measurement else ()

    @cached_property
    def notices(self) -> Sequence[str]:
        """Returns the roles' versions and the doubts as text. Even the briefest answer shows these with a cell."""
        if not (roles := self.record.event.roles):
            return self.doubts
        return (f"started with: {describe_roles(roles, self.target, self.known)}", *self.doubts)

    @cached_property
    def doubts(self) -> Sequence[str]:
        """Returns the departure, the suite errors, the caveats and the obsolete settings as text."""
        left = []
        if gone := self.departure:
            left.append(
                f'{FILE_GONE}: it had left the schedule "{gone.schedule}" by {format_readable(gone.noticed_at)}'
            )
        caveats = (f"caveat: {caveat}" for caveat in self.caveats)
        return (*left, *self.suite_errors, *caveats, *(f"obsolete setting: {line}" for line in self.obsolete_settings))

    @cached_property
    def documented(self) -> Documented | None:
        if not (self.digest and self.behaviour and self.reproducer.claims):
            return None
        return documented(self.reproducer, self.record.event.cell.params, self.target, self.behaviour)

    @cached_property
    def judgement(self) -> Judgement | None:
        return _judgement(self) if self.digest and self.reproducer.expectations else None

    @cached_property
    def failures(self) -> tuple[str, ...]:
        return self.judgement.failures if self.judgement else ()

    @property
    def cautions(self) -> list[str]:
        """Says why another run might not give this result."""
        event, race = self.record.event, self.reproducer.race
        flaky = "only the order of its lines varies" if self.order_varies else "it did not do the same each time"
        if self.flaky and (names := varying(self.all_seen)):
            flaky = f"{some_of(names)} did not do the same each time"
        return [
            *([f"a race: {race}"] if race else [f"flaky: {flaky}"] if self.flaky else []),
            *([str(self.worst_summary)] if self.others and self.worst_summary != self.summary else []),
            *(["the cluster had not settled when it was read"] if event.settled is False else []),
            *(f"hit the cap on {limit}" for limit in event.limits_hit),
            *([f"a later run ended in an error: {self.erred.event.cause}"] if self.erred else []),
            *([f"a later outcome was redacted: {self.redacted.event.cause}"] if self.redacted else []),
        ]


def _judgement_key(result: Result) -> Hashable:
    return result.reproducer.text, result.record.id, result.digest


@cached(LRUCache(50_000), key=_judgement_key, lock=Lock())
def _judgement(result: Result) -> Judgement | None:
    """This is cached, because a header may have hundreds of expectations and a page thousands of cells."""
    assert result.behaviour
    return judge(result.reproducer, result.record.event.cell.params, result.target, result.behaviour)


def differ_only_in_the_cut(results: Sequence[Result]) -> bool:
    if not all(result.cut for result in results):
        return False
    seen = [behaviour for result in results for behaviour in result.all_seen]
    return alike_up_to_the_cut(seen, (result.cut for result in results))


def qualifier_of(results: Iterable[Result]) -> str:
    return WITH_A_CAVEAT if any(result.caveats for result in results) else ""


def notices_of(results: Iterable[Result]) -> dict[str, list[Target]]:
    """Maps each notice to the targets that it applies to."""
    targets = defaultdict(list)
    for result in results:
        for notice in result.notices:
            targets[notice].append(result.target)
    return dict(targets)


def anchor_of(params: Params) -> str:
    """Returns a row's HTML id on its reproducer's page. It does not depend on which other rows are shown."""
    return f"row-{digest_of(canonical(params))[:8]}"
