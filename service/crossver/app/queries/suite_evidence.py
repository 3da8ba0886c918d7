"""Reads what a suite said beside its checks' results. None of it is compared, so only its observation has it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock

from cachetools import LRUCache, cached

from crossver.domain.checks.reports import both_ends
from crossver.domain.checks.suites import Suite, suite_of
from crossver.domain.digests import Digest
from crossver.domain.errors import InputError
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import OUTPUT_CAP, Cluster, Observation
from crossver.domain.reproducers.model import Mask
from crossver.store import blobs
from crossver.store.database import Transaction

_LONGEST_STREAM = 64 << 10


@dataclass(frozen=True, slots=True)
class SuiteEvidence:
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    """The streams are not masked, and a long one has lost its middle."""
    cluster: Cluster | None = None
    messages: Mapping[str, str] = field(default_factory=dict)
    cut: bool = False
    """This is true if a stream hit the cap on output."""
    checks_hash: int = 0
    """This is the hash of the checks as the masks named them, which takes less room than they do."""

    @property
    def size(self) -> int:
        return 300 + len(self.stdout) + len(self.stderr) + sum(200 + len(text) for text in self.messages.values())


# The key is an observation's digest with the masks that named its checks, so this cache cannot go stale.
@cached(LRUCache(32 << 20, getsizeof=lambda each: each.size), key=lambda _, *rest: rest, lock=Lock())
def suite_evidence(tx: Transaction, digest: Digest, masks: tuple[Mask, ...]) -> SuiteEvidence:
    observation = blobs.get(tx, digest, Observation)
    suite = Suite((), (), {})
    with suppress(InputError):  # The header's own patterns ran out of time, and the answer must still be given.
        suite = suite_of(observation, masks)
    stdout, stderr = (both_ends(as_text(raw), _LONGEST_STREAM) for raw in (observation.stdout, observation.stderr))
    cut = max(len(observation.stdout), len(observation.stderr)) >= OUTPUT_CAP
    return SuiteEvidence(
        observation.exit_code, stdout, stderr, observation.cluster, suite.messages, cut, hash(suite.checks)
    )
