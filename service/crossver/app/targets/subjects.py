"""Which subjects there are. The store knows those that were measured, so an answer needs no crossver.toml."""

from collections.abc import Callable, Sequence

from crossver.domain.targets.sources import Source
from crossver.domain.targets.subjects import BUILT_IN, check_name, declared_in
from crossver.store.database import Database
from crossver.store.reads import records
from crossver.store.work import queue


def check_known(store: Database, sources: Callable[[], Sequence[Source]], name: str) -> None:
    """The sources are read only for a name that the store does not have."""
    if name in BUILT_IN:
        return
    with store.read() as tx:
        known = {target.subject for target in records.known_targets(tx)}
        if name in known:
            return
        # The first worker for a subject starts before any image of it is on record.
        known.update(queue.implementations(tx))
    if name not in known:
        check_name(name, known.difference(BUILT_IN) | declared_in(sources()))
