"""A synthetic history, for timing queries. No version did any of this: each id, version and line says so."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from sqlalchemy import insert, update

from crossver.app.reproducers.loading import one_off
from crossver.domain import events
from crossver.domain.digests import digest_of
from crossver.domain.outcomes.cells import Cell
from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Cluster, Job, Node, Observation, Status
from crossver.domain.plans import Plan
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import COREUTILS, SLURM, Target
from crossver.domain.targets.sources import Image
from crossver.domain.targets.versions import Version
from crossver.store import blobs, codec, tables
from crossver.store.blobs import Blob
from crossver.store.database import Database, allow_long_idle
from crossver.store.events import log
from crossver.store.events.envelopes import SCHEMA, Envelope
from crossver.store.events.projections import Projector
from crossver.store.reads import records
from tests.support import samples

SOURCE = "synthetic"
TARGETS = [
    Target(name, Version(f"{number}.0synthetic"), SOURCE)
    for name, count in (("slurm", 8), ("gnu", 7), ("uutils", 5), ("busybox", 5))
    for number in range(1, count + 1)
]
_REPRODUCERS = {SLURM: 27, COREUTILS: 20}
_ROWS = 5
_LOG_LINES = 25
_HOST = events.Host(SOURCE, SOURCE, SOURCE, SOURCE)
_WORDS = [
    f"{head}{tail}" for head in ("lo", "ka", "mi", "zu", "pe", "ro") for tail in ("rem", "tan", "dos", "vik", "bel")
]


@dataclass(frozen=True, slots=True)
class _Made:
    cell: Cell
    reproducer: Reproducer
    observation: Blob
    behaviour: Blob


def reproducers() -> list[Reproducer]:
    header = f"# /// crossver\n# tags = ['synthetic']\n# [params]\n# ROW = {list(map(str, range(_ROWS)))}\n"
    text = f"{header}# [[expect]]\n# stderr_has = 'synthetic'\n# ///\ntrue"
    return [
        replace(one_off(text, subject), id=f"synthetic/{subject}-{number:02}", title=f"Synthetic question {number}?")
        for subject, count in _REPRODUCERS.items()
        for number in range(count)
    ]


def fill(store: Database, nights: int) -> int:
    """Records each cell once a night, up to tonight. Returns the number of outcomes."""
    made = list(_cells())
    stored = [blob for each in made for blob in (each.observation, each.behaviour)]
    definitions = {each.reproducer.id: Blob(each.reproducer) for each in made}
    description, plan = Blob(Image(digest_of(b""), SOURCE, SOURCE, tuple(TARGETS), {})), Blob(Plan((), ()))
    when = datetime.now(UTC) - timedelta(days=nights)
    versions: dict[str, int] = {}
    with store.write() as tx:
        allow_long_idle(tx)
        blobs.put(tx, *stored, *definitions.values(), description, plan)
        origin, position, projector = log.store_id(tx), log.last_position(tx), Projector(tx)
        for night in range(nights):
            rows = []
            for place, event in enumerate(_night(night, made, definitions, description, plan)):
                position, when = position + 1, when + (timedelta(milliseconds=1) if place else timedelta(hours=23.99))
                stream, version = events.stream_of(event), 1
                if not isinstance(event, events.OutcomeRecorded):
                    version = versions[stream] = versions.get(stream, 0) + 1
                kind, payload = type(event).__name__, codec.to_json(event)
                envelope = Envelope(uuid4(), origin, stream, version, kind, SCHEMA, when, payload)
                rows.append(envelope.row(position))
                projector.apply(events.Recorded(position, envelope.id, origin, when, event))
            tx.execute(insert(tables.events), rows)
        projector.finish()
        tx.execute(update(tables.head), {"position": position, "occurred_at": when})
        if not store.file:
            # Over a real year, autovacuum would have done this.
            tx.exec_driver_sql("ANALYZE")
    return nights * len(made)


def measure_one_more(store: Database, chance: random.Random) -> None:
    """Imitates a nightly run that records while people ask, so that no answer is the same as the one before."""
    with log.appending(store) as held:
        id = chance.choice(records.reproducer_ids(held.tx))
        event = chance.choice(records.latest_outcomes(held.tx, [id])).event
        held.append(replace(event, ticket=held.position))


def add_large_outputs(store: Database, reproducers: int) -> None:
    """Each reproducer has four cells that print what `seq 1 160000 | shuf` does, which nearly fills an output."""
    chance, numbers = random.Random(0), [f"{number}\n" for number in range(1, 160_001)]
    for _ in range(reproducers):
        outputs = {
            str(target): samples.prints("".join(chance.sample(numbers, len(numbers)))) for target in TARGETS[-4:]
        }
        samples.run(store, outputs, replace(one_off("true", COREUTILS), id=f"synthetic/large-{uuid4().hex}"))


def _night(
    night: int, made: list[_Made], definitions: dict[str, Blob], image: Blob, plan: Blob
) -> Iterator[events.Event]:
    """A new image each night; one cell in 500 errs, and one in 1,000 disagrees with itself."""
    run, digest, chance = f"synthetic-{night}", digest_of(str(night).encode()), random.Random(night)
    yield events.ImageRecorded(digest, tuple(TARGETS), image.digest)
    if not night:
        yield from (events.ReproducerRegistered(id, blob.digest, True) for id, blob in definitions.items())
    used = tuple(blob.digest for blob in definitions.values())
    yield events.RunRequested(run, events.Trigger.SCHEDULE, len(made), plan.digest, used)
    for ticket, each in enumerate(made, 1):
        about = run, ticket, each.cell, each.reproducer.script.revision
        if chance.random() < 0.002:
            yield events.OutcomeRecorded(*about, Status.ERROR, cause="synthetic")
            continue
        seen = each.behaviour.digest, True, (), each.observation.digest, digest_of(b""), digest, _HOST, 0.1
        yield events.OutcomeRecorded(*about, Status.COMPLETED, *seen)
        if chance.random() < 0.001:
            both = each.behaviour.digest, made[ticket - 2].behaviour.digest
            yield events.DisagreementFound(run, each.cell, about[3], digest_of(b""), both)
    yield events.RunEnded(run, events.RunState.FINISHED)


def _cells() -> Iterator[_Made]:
    for reproducer in reproducers():
        own = [target for target in TARGETS if target.subject == reproducer.script.subject]
        for row in reproducer.rows:
            chance = random.Random(f"{reproducer.id} {row}")
            turns = chance.sample(range(1, len(own)), chance.randrange(4))
            for place, target in enumerate(own):
                seed = f"{reproducer.id} {row} {sum(place >= turn for turn in turns)}"
                observation = _observation(random.Random(seed), target)
                cell = Cell(reproducer.id, row, target)
                yield _Made(cell, reproducer, Blob(observation), Blob(normalise(observation).behaviour))


def _observation(chance: random.Random, target: Target) -> Observation:
    def line(own: random.Random) -> str:
        return f"synthetic: {' '.join(own.choices(_WORDS, k=6))}"

    stdout, stderr = f"{line(chance)}\n" * 3, f"{line(chance)} '/synthetic/path'\nsynthetic: try again\n"
    seen = Observation(Status.COMPLETED, chance.choice([0, 0, 1, 2]), stdout.encode(), stderr.encode())
    if target.subject != SLURM:
        return seen
    drained = chance.random() < 0.2
    node = Node("n1", "drained" if drained else "idle", "synthetic" if drained else None, drained)
    # A daemon has a few hundred things to say, each with its own numbers.
    lines = (
        f"{line(random.Random(chance.randrange(400)))} on {target} id={chance.randrange(10**6)}\n"
        for _ in range(_LOG_LINES)
    )
    cluster = Cluster((node,), (Job("COMPLETED", 0, 0, 0),), True)
    return replace(seen, cluster=cluster, evidence={"synthetic.log": "".join(lines).encode()})
