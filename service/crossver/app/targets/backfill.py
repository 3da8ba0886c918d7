"""A new target is back-filled: the kept reproducers run on it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial

from crossver.app.queries.latest import kept_reproducers
from crossver.app.runs.request import RunOptions, request_run
from crossver.app.targets.images import shared_offer
from crossver.domain.digests import canonical, digest_of
from crossver.domain.events import RunState, Trigger
from crossver.domain.plans import Request, own_selectors
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector, select
from crossver.domain.targets.sources import Source
from crossver.store.database import Database, Transaction
from crossver.store.reads import records


def request_for_targets(tx: Transaction, new: Collection[Target], offered: Collection[Target]) -> Request | None:
    """The kept reproducers whose headers name one of the new targets, and that have no outcome on it."""
    kept = kept_reproducers(tx, None) if new else []
    standing = records.latest_outcomes(tx, [reproducer.id for reproducer in kept]) if kept else []
    measured = {(each.event.cell.reproducer, each.event.cell.target) for each in standing if each.event.behaviour}
    owed = {
        reproducer.id: [
            t for t in select(own_selectors(reproducer), offered) if t in new and (reproducer.id, t) not in measured
        ]
        for reproducer in kept
    }
    targets = sorted({target for each in owed.values() for target in each})
    reproducers = [reproducer for reproducer in kept if owed[reproducer.id]]
    return Request(reproducers, [parse_selector(target.selector) for target in targets]) if targets else None


def request_for_untried(tx: Transaction, chosen: Collection[Target], offered: Collection[Target]) -> Request | None:
    """Not a target that a reproducer has erred on, nor one that was on record when its runs left it out."""
    if not (request := request_for_targets(tx, chosen, offered)):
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


def after_night(store: Database, night: str, sources: Sequence[Source]) -> str | None:
    """For the targets that a night was the first to meet. Every beat comes to the same run."""
    id = digest_of(canonical(["back-fill", night]))[:16]
    offer = shared_offer(store, sources)
    with store.read() as tx:
        run = records.run(tx, night)
        if run.state is not RunState.FINISHED or records.has_run(tx, id):
            return None
        if not (new := records.own_targets(tx) - records.own_targets(tx, run.requested_at)):
            return None
        met = {record.event.cell.target for record in records.of_run(tx, night) if record.event.behaviour}
        request = request_for_targets(tx, new & met, offer.built)
    terms = RunOptions(Trigger.SCHEDULE, shared=True, run=id)
    return request_run(store, request, offer, terms) if request else None
