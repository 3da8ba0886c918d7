"""Keeps the summaries of a row's behaviours, since a page shows a thousand rows and an output may be large."""

from collections.abc import Mapping
from threading import Lock

from cachetools import LRUCache, cached

from crossver.domain.digests import Digest
from crossver.domain.outcomes.distinctions import distinguishing_summaries
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.summary import Summary


@cached(LRUCache(10_000), key=lambda behaviours, subject: (*behaviours, subject), lock=Lock())
def summaries_of(behaviours: Mapping[Digest, Behaviour], subject: str) -> Mapping[Digest, Summary]:
    """Returns, by digest, what sets each behaviour apart from the others."""
    return dict(zip(behaviours, distinguishing_summaries(list(behaviours.values()), subject), strict=True))
