"""What is left to back-fill, for a command that names no target."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache, partial

from crossver.app.targets.backfill import request_for
from crossver.domain.plans import Request
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector
from crossver.store.database import Transaction
from crossver.store.reads import records


def arrears(tx: Transaction, chosen: Collection[Target], offered: Collection[Target]) -> Request | None:
    """Not a target that a reproducer has erred on, nor one that was on record when its runs left it out."""
    if not (request := request_for(tx, chosen, offered)):
        return None
    outcomes = defaultdict(list)
    for record in records.latest_outcomes(tx, [reproducer.id for reproducer in request.reproducers]):
        outcomes[record.event.cell.reproducer].append(record)
    known_at = cache(partial(records.known_targets, tx))
    reproducers, targets = [], set[Target]()
    for reproducer in request.reproducers:
        own = outcomes[reproducer.id]
        passed = {*known_at(own[0].occurred_at), *(record.event.cell.target for record in own)} if own else set()
        if owed := set(request.targets_of(reproducer, offered)) - passed:
            reproducers.append(reproducer)
            targets |= owed
    on = [parse_selector(target.selector) for target in sorted(targets)]
    return replace(request, reproducers=reproducers, on=on) if on else None
