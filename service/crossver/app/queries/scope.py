"""Decides which targets an answer shows, and on which of them a missing outcome is a gap."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from crossver.app.queries.views import Row, Section
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import Selector, select, sparing, with_fixed_latest
from crossver.store.database import Transaction
from crossver.store.reads import records


@dataclass(frozen=True, slots=True)
class Scope:
    on: Sequence[Selector]
    """These are the question's selectors. No source that is on demand moves their `@latest`."""
    known: Collection[Target]
    on_demand: frozenset[str]
    optional: frozenset[Target]
    """No outcome is expected on these. They are earlier commits, or are on demand and were not asked for by name."""
    hidden: frozenset[Target]
    """These are the earlier commits that no selector names by a version. A branch leaves one behind each night."""

    def shown(self, sections: Sequence[Section]) -> list[Section]:
        if not self.hidden:
            return list(sections)
        return [replace(section, rows=list(map(self._without_hidden, section.rows))) for section in sections]

    def _without_hidden(self, row: Row) -> Row:
        """A row that has no answer on its source's present commit keeps the last one that it has."""
        answers = sorted((result.target for result in row.answered), key=lambda target: target not in self.hidden)
        last = {(target.implementation, target.source): target for target in answers}.values()
        return row.on({target for target in row.results if target not in self.hidden}.union(last))


def scope_of(tx: Transaction, on: Sequence[Selector], as_of: datetime | None) -> Scope:
    known, on_demand = records.known_targets(tx, as_of), records.on_demand_sources(tx, as_of)
    earlier = records.earlier_commits(tx, as_of)
    not_named = {target for target in known if target.source in on_demand} - set(select(sparing(on, on_demand), known))
    hidden = earlier.difference(select([each for each in on if each.names_versions], earlier))
    return Scope(with_fixed_latest(on, on_demand), known, on_demand, earlier | not_named, hidden)
