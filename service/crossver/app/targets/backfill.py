"""Back-filling: when a new target appears, the kept reproducers run on it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial

from crossver.app.queries.latest import kept_reproducers
from crossver.app.runs.request import RunOptions, request_run
from crossver.app.targets.images import Offer, shared_offer
from crossver.domain.digests import canonical, digest_of
from crossver.domain.events import RunState, Trigger
from crossver.domain.plans import Request
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import Selector, parse_selector
from crossver.domain.targets.sources import Source
from crossver.store.database import Database, Transaction
from crossver.store.reads import records


def request_for_targets(tx: Transaction, new: Collection[Target], offer: Offer) -> Request | None:
    """Requests the kept reproducers whose headers name one of the new targets, and that have no outcome on it."""
    kept = kept_reproducers(tx, None) if new else []
    latest = records.latest_outcomes(tx, [reproducer.id for reproducer in kept]) if kept else []
    measured = {(each.event.cell.reproducer, each.event.cell.target) for each in latest if each.event.behaviour}
    request = Request(kept, _selectors(new), on_demand=offer.on_demand)
    return _without(request, offer, lambda id, target: target not in new or (id, target) in measured)


def request_for_untried(tx: Transaction, chosen: Collection[Target], offer: Offer) -> Request | None:
    """Requests what is left to back-fill when a command names no target.

    It skips a target on which a reproducer has erred, and one that was already on record when the reproducer's runs
    left it out.
    """
    if not (request := request_for_targets(tx, chosen, offer)):
        return None
    outcomes = defaultdict(list)
    for record in records.latest_outcomes(tx, [reproducer.id for reproducer in request.reproducers]):
        outcomes[record.event.cell.reproducer].append(record)
    known_at = cache(partial(records.known_targets, tx))
    skipped = {
        id: {*known_at(own[0].occurred_at), *(record.event.cell.target for record in own)}
        for id, own in outcomes.items()
    }
    return _without(request, offer, lambda id, target: target in skipped.get(id, ()))


def _without(request: Request, offer: Offer, is_done: Callable[[str, Target], bool]) -> Request | None:
    """Narrows the request to the reproducers and the targets that still have a cell to measure."""
    missing = {
        reproducer.id: [t for t in request.targets_of(reproducer, offer.built) if not is_done(reproducer.id, t)]
        for reproducer in request.reproducers
    }
    reproducers = [reproducer for reproducer in request.reproducers if missing[reproducer.id]]
    on = _selectors({target for each in missing.values() for target in each})
    return replace(request, reproducers=reproducers, on=on) if on else None


def _selectors(targets: Collection[Target]) -> list[Selector]:
    return [parse_selector(target.selector) for target in sorted(targets)]


def backfill_after_schedule(store: Database, scheduled_run: str, sources: Sequence[Source]) -> str | None:
    """Back-fills the targets that this scheduled run was the first to measure.

    The new run's id is derived from the scheduled run's, so several beats request it only once.
    """
    id = digest_of(canonical(["back-fill", scheduled_run]))[:16]
    offer = shared_offer(store, sources)
    with store.read() as tx:
        run = records.run(tx, scheduled_run)
        if run.state is not RunState.FINISHED or records.has_run(tx, id):
            return None
        if not (new := records.own_targets(tx) - records.own_targets(tx, run.requested_at)):
            return None
        measured = {record.event.cell.target for record in records.of_run(tx, scheduled_run) if record.event.behaviour}
        ordinary = {target for target in new & measured if target.source not in offer.on_demand}
        request = request_for_targets(tx, ordinary, offer)
    options = RunOptions(Trigger.SCHEDULE, shared=True, run=id)
    return request_run(store, request, offer, options) if request else None
