"""Keeps the summaries of a row's behaviours, since a page shows a thousand rows and an output may be large."""

from collections.abc import Hashable, Mapping
from threading import Lock

from cachetools import LRUCache, cached

from crossver.domain.digests import Digest
from crossver.domain.outcomes.distinctions import distinguishing_summaries
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.summary import Summary

Seen = Mapping[Digest, tuple[Behaviour, tuple[str, ...]]]
"""This maps a digest to its behaviour, and to the names of the streams that the cap cut."""


def _key(seen: Seen, subject: str) -> Hashable:
    return subject, *((digest, cut) for digest, (_, cut) in seen.items())


@cached(LRUCache(10_000), key=_key, lock=Lock())
def summaries_of(seen: Seen, subject: str) -> Mapping[Digest, Summary]:
    """Returns, by digest, what sets each behaviour apart from the others."""
    behaviours, cuts = [each for each, _ in seen.values()], [cut for _, cut in seen.values()]
    return dict(zip(seen, distinguishing_summaries(behaviours, subject, cuts), strict=True))
