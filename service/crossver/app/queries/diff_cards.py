"""Arranges the rows that differ between two targets: by their effect, then by reproducer, then by what happens."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

from cachetools import LRUCache, cached

from crossver.app.queries.comparisons import Contrast
from crossver.app.queries.results import Result, notices_of, qualifier_of
from crossver.app.queries.views import Row
from crossver.domain.checks.steadiness import steady_differences
from crossver.domain.outcomes.differences import contrast
from crossver.domain.outcomes.effects import Effect, effect_of, new_error
from crossver.domain.outcomes.parts import Kind
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import one_line, shortened
from crossver.store.reads.notes import Note

_ERROR_WIDTH = 240
_SET_APART = "A race, a flaky cell or the test machine may be the cause, and not the version."


@dataclass(frozen=True, slots=True)
class Assessment:
    """What follows from the two behaviours alone."""

    kind: Kind
    effect: Effect
    sides: tuple[str, str]
    error: str | None
    """This is the line that says what goes wrong on the second side only."""
    new_drain: bool
    """Unlike `Kind.NEW_DRAIN`, this is true only if the first side's cluster was read."""


@dataclass(frozen=True)
class Difference:
    row: Row
    before: Result
    after: Result
    contrast: Contrast
    """For a flaky cell, this uses a behaviour that differs, preferring a drain. That need not be the latest one."""

    @cached_property
    def digests(self) -> tuple[str | None, str | None]:
        if self.flaky:
            return self.contrast.before.digest, self.contrast.after.digest
        return self.before.digest, self.after.digest

    @cached_property
    def assessment(self) -> Assessment:
        return _assess(self)

    @property
    def kind(self) -> Kind:
        return self.assessment.kind

    @property
    def summary(self) -> str:
        return " → ".join(self.assessment.sides)

    @property
    def error_line(self) -> str | None:
        """Returns the new error, unless the summary quotes its message already."""
        error, (_, side) = self.assessment.error, self.assessment.sides
        if not error and (broken := next((each.name for each in self.contrast.checks if each.breaks), None)):
            return shortened(one_line(self.after.check_messages.get(broken, "")), _ERROR_WIDTH) or None
        return error if error and error.rpartition(": ")[2] not in side else None

    @property
    def flaky(self) -> bool:
        return self.before.flaky or self.after.flaky

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """Names what, other than the version, may have caused the difference."""
        sides, suite = [self.before.all_seen, self.after.all_seen], self.row.reproducer.script.checks
        flaky = self.flaky and not (suite and steady_differences(sides))
        found = {"race": self.row.reproducer.race, "flaky": flaky, "caveat": self.qualifier}
        return tuple(name for name, applies in found.items() if applies)

    @cached_property
    def remarks(self) -> dict[str, list[Target]]:
        """Maps each notice, and each reason why another run may differ, to the sides that it applies to."""
        remarks = notices_of((self.before, self.after))
        for side in (self.before, self.after):
            for caution in side.cautions:
                remarks.setdefault(caution, []).append(side.target)
        return remarks

    @property
    def notes(self) -> list[Note]:
        return [*self.before.notes, *self.after.notes]

    @property
    def qualifier(self) -> str:
        return qualifier_of((self.before, self.after))


@cached(
    LRUCache(20_000),
    key=lambda each: (each.digests, each.after.target.subject, each.before.cut, each.after.cut),
    lock=Lock(),
)
def _assess(difference: Difference) -> Assessment:
    old, new = difference.contrast.before, difference.contrast.after
    effect, error = effect_of(old, new), new_error(old, new)
    sides = contrast(old, new, difference.after.target.subject, (difference.before.cut, difference.after.cut))
    new_drain = bool(new.drained) and old.drained is False
    return Assessment(difference.contrast.kinds[0], effect, sides, error and shortened(error, _ERROR_WIDTH), new_drain)


@dataclass(frozen=True)
class Card:
    """The differences of one reproducer that are listed under one heading."""

    reproducer: Reproducer
    differences: Sequence[Difference]
    """The worst comes first."""

    @cached_property
    def cases(self) -> list[list[Difference]]:
        """Groups the rows that go from the same behaviour to the same behaviour, with the same remarks."""
        return _grouped(self.differences, lambda each: (each.digests, str(each.remarks), str(each.notes)))

    @property
    def title(self) -> str:
        return self.reproducer.title or self.reproducer.id

    @property
    def new_drains(self) -> int:
        return sum(each.assessment.new_drain for each in self.differences)

    @property
    def doubts(self) -> list[str]:
        return list(dict.fromkeys(doubt for each in self.differences for doubt in each.doubts))


@dataclass(frozen=True, slots=True)
class Category:
    effect: Effect | None
    """This is None for the differences that are set apart, whatever their effects."""
    cards: Sequence[Card]

    @property
    def name(self) -> str:
        return self.effect.words if self.effect else "set apart"

    @property
    def meaning(self) -> str:
        return self.effect.meaning if self.effect else _SET_APART

    @property
    def size(self) -> str:
        rows = sum(len(card.differences) for card in self.cards)
        return counted(len(self.cards), "reproducer") + (f", {rows:,} rows" if rows > len(self.cards) else "")

    @property
    def may_fail(self) -> int:
        """Counts the reproducers that are set apart and look worse, so that a reader does not miss them."""
        return 0 if self.effect else sum(card.differences[0].assessment.effect.hurts for card in self.cards)


def categories_of(differences: Iterable[Difference]) -> list[Category]:
    by_effect = defaultdict(list)
    for each in sorted(differences, key=_severity):
        by_effect[None if each.doubts else each.assessment.effect].append(each)
    return [Category(effect, _cards(by_effect[effect])) for effect in (*Effect, None) if effect in by_effect]


def _cards(differences: Sequence[Difference]) -> list[Card]:
    return [Card(same[0].row.reproducer, same) for same in _grouped(differences, lambda each: each.row.reproducer.id)]


def _severity(difference: Difference) -> tuple[int, bool, bool, int]:
    found = difference.assessment
    return list(Effect).index(found.effect), not found.new_drain, not (found.error or found.new_drain), found.kind.rank


def _grouped(differences: Iterable[Difference], key: Callable[[Difference], Hashable]) -> list[list[Difference]]:
    groups = defaultdict(list)
    for each in differences:
        groups[key(each)].append(each)
    return list(groups.values())
