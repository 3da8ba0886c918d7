"""Reads what the caveats' rules need of an outcome: the definition that ran, the image's packages and the logs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, partial

from cachetools import LRUCache

from crossver.app.queries.suite_evidence import SuiteEvidence, suite_evidence
from crossver.domain import caches
from crossver.domain.checks.reports import both_ends
from crossver.domain.digests import Digest
from crossver.domain.events import OutcomeRecorded
from crossver.domain.outcomes.caveats.builds import is_incomplete
from crossver.domain.outcomes.caveats.model import Logs, Measurement, logs_of, needs_logs
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Limit, Observation
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image
from crossver.store import blobs
from crossver.store.database import Database, Transaction
from crossver.store.reads import records

_NO_LOGS = Logs()
_BATCH_SIZE = 200
_MESSAGES_READ = 32_000

# The key is an observation's digest, so this cache cannot go stale.
_logs: LRUCache[Digest, Logs] = LRUCache(16 << 20, getsizeof=lambda logs: 300 + len(logs.errors))
_logs_lock = caches.lock_for(_logs)


class MeasurementReader:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._packages = cache(partial(packages_of, tx))
        self.as_run = cache(self._read_definition)

    def preload(self, observations: Iterable[Digest | None]) -> dict[Digest, Logs]:
        """Reads many observations' logs in a few queries."""
        wanted = set(filter(None, observations))
        with _logs_lock:
            found = {digest: _logs[digest] for digest in wanted if digest in _logs}
        missing = list(wanted - found.keys())
        for start in range(0, len(missing), _BATCH_SIZE):
            batch = blobs.get_all(self._tx, missing[start : start + _BATCH_SIZE], Observation)
            found |= (read := {digest: logs_of(observation) for digest, observation in batch.items()})
            with _logs_lock:
                _logs.update(read)
        return found

    def read(self, current: Reproducer, event: OutcomeRecorded, behaviour: Behaviour) -> Measurement:
        edited = event.revision != current.script.revision
        reproducer = self.as_run(event.run, current.id) if edited else current
        if suite := self.suite(current, event, behaviour):
            behaviour = _with_evidence(behaviour, suite)
        logs = _NO_LOGS
        if event.observation and (needs_logs(reproducer.script, behaviour) or Limit.OUTPUT in event.limits_hit):
            logs = self.preload([event.observation])[event.observation]
        # `setup` and the script have the programs of the clients' image.
        image = next((each.image for each in event.roles if each.role == "clients"), event.image)
        cell, packages = event.cell, self._packages(image)
        host = (event.host.limits, event.host.is_vm, event.host.is_emulated) if event.host else ({}, False, False)
        return Measurement(reproducer, cell.params, cell.target, behaviour, packages, logs, event.limits_hit, *host)

    def suite(self, current: Reproducer, event: OutcomeRecorded, behaviour: Behaviour | None) -> SuiteEvidence | None:
        if not (behaviour and behaviour.checks is not None and event.observation):
            return None
        # A message is found by its check's name, so the names must be masked as the behaviour's were.
        found = suite_evidence(self._tx, event.observation, current.masks)
        if found.checks_hash == hash(behaviour.checks):
            return found
        return suite_evidence(self._tx, event.observation, self.as_run(event.run, current.id).masks)

    def _read_definition(self, run: str, id: str) -> Reproducer:
        definitions = blobs.get_all(self._tx, records.run(self._tx, run).request.definitions, Reproducer)
        return next(reproducer for reproducer in definitions.values() if reproducer.id == id)


def _with_evidence(behaviour: Behaviour, suite: SuiteEvidence) -> Behaviour:
    """Puts back what checks leave out of a behaviour, since the rules look there for signs of the test machine."""
    stderr = "\n".join([both_ends("\n".join(dict.fromkeys(suite.messages.values())), _MESSAGES_READ), suite.stderr])
    seen = replace(behaviour, exit_code=suite.exit_code, stdout=suite.stdout, stderr=stderr)
    if not suite.cluster:
        return seen
    unusable = {node.name: node for node in behaviour.nodes or ()}
    nodes = tuple(unusable.get(node.name, node) for node in suite.cluster.nodes)
    return replace(seen, nodes=nodes, jobs=suite.cluster.jobs)


def packages_of(tx: Transaction, digest: Digest | None) -> Mapping[str, str]:
    image = records.image(tx, digest) if digest else None
    return blobs.get(tx, image.description, Image).packages if image else {}


def incomplete_builds(store: Database) -> set[Target]:
    """Returns the targets whose newest image lacks features that the version has."""
    with store.read() as tx:
        newest = {target: each.event.description for each in records.last_images(tx) for target in each.event.targets}
        images = blobs.get_all(tx, newest.values(), Image)
    return {target for target, digest in newest.items() if is_incomplete(target, images[digest].packages)}
