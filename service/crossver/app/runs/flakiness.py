"""What varied in a run's flaky cells, and what would steady them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from crossver.app.queries.results import Result
from crossver.app.queries.views import Answer
from crossver.domain.errors import InputError
from crossver.domain.flakiness.suggest_masks import Suggestion, suggest_masks
from crossver.domain.flakiness.variations import Variation, beyond_masks, in_text
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.header.framing import has_header
from crossver.domain.reproducers.model import Reproducer
from crossver.store import blobs
from crossver.store.database import Transaction
from crossver.store.reads import records

MAX_CELLS = 100
"""At most this many cells of a run are examined, since all the repeats of each are normalised again."""
_MAX_LINES = 3


@dataclass(frozen=True, slots=True)
class FlakyCell:
    result: Result
    variations: Sequence[Variation]
    only_text: bool
    steadied: bool


@dataclass(frozen=True, slots=True)
class Flakiness:
    reproducer: Reproducer
    cells: Sequence[FlakyCell]
    remedy: Suggestion
    unexamined: int
    """This many of its flaky cells were beyond the run's first MAX_CELLS."""

    @property
    def has_header(self) -> bool:
        return has_header(self.reproducer.text.encode())


def flakiness_of(tx: Transaction, run: str, answer: Answer) -> Iterator[Flakiness]:
    """Examines the cells whose repeats disagreed in this run, unless their reproducer declares a race."""
    repeats: dict[str, dict[str, str]] = defaultdict(dict)
    for record in records.of_run(tx, run):
        if record.event.behaviour and record.event.observation:
            repeats[record.event.cell.key][record.event.observation] = record.event.behaviour
    left = MAX_CELLS
    for section in answer.sections:
        flaky = [
            (result, of_cell)
            for row in section.rows
            for result in row.results.values()
            if result.flaky and len(set((of_cell := repeats[result.record.event.cell.key]).values())) > 1
        ]
        if flaky and left and not section.reproducer.race:
            yield _examined(tx, section.reproducer, flaky[:left], len(flaky[left:]))
            left -= len(flaky[:left])


def _examined(
    tx: Transaction, reproducer: Reproducer, flaky: Sequence[tuple[Result, dict[str, str]]], unexamined: int
) -> Flakiness:
    try:
        remedy = suggest_masks(reproducer, [list(blobs.get_all(tx, seen, Observation).values()) for _, seen in flaky])
    except InputError:  # The header's own patterns ran out of time, and the answer must still be given.
        remedy = Suggestion()
    cells = []
    for place, (result, seen) in enumerate(flaky):
        known = blobs.get_all(tx, seen.values(), Behaviour)
        behaviours = [known[digest] for digest in dict.fromkeys(seen.values())]
        facts = beyond_masks(behaviours)
        variations = facts or list(islice(in_text(behaviours), _MAX_LINES))
        cells.append(FlakyCell(result, variations, not facts, place in remedy.steadied))
    return Flakiness(reproducer, cells, remedy, unexamined)
