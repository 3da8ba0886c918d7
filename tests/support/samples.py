"""Made-up records, for tests of the store and of rendering. No test of what a version does may use them."""

from dataclasses import replace
from itertools import cycle

from crossver.app.reproducers.loading import one_off
from crossver.app.runs import finish
from crossver.app.runs.request import request_run
from crossver.app.targets.images import Offer
from crossver.domain.digests import digest_of
from crossver.domain.events import OutcomeRecorded
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Job, Node, Status
from crossver.domain.plans import Request
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.model import Target
from crossver.domain.targets.sources import Image, Source
from crossver.domain.targets.versions import Version
from crossver.store import blobs
from crossver.store.events.log import appending
from crossver.store.work import queue


def target(name):
    implementation, _, build = name.partition("@")
    version, _, source = build.partition("+")
    return Target(implementation, Version(version), source or f"sample-{implementation}-{version}")


def reproducer(text="ls", id="sample/one", subject=None):
    return replace(one_off(text, subject), id=id)


def offer(*names):
    targets = [target(name) for name in names]
    sources = [Source(t.source, "sample", (), {t.implementation: str(t.version)}) for t in targets]
    return Offer(
        sources, {t.source: Image(digest_of(t.selector.encode()), t.source, "amd64", (t,), {}) for t in targets}
    )


def prints(stdout, exit_code=0, stderr=""):
    return Behaviour(Status.COMPLETED, exit_code, stdout, stderr)


def cluster(drained=False, job="COMPLETED"):
    node = Node("n1", "drained" if drained else "idle", "made up" if drained else None, drained)
    return Behaviour(Status.COMPLETED, 0, "", "", (node,), (Job(job, 0, 0, 0),))


def request(store, *names, of=None, run_options=None, **options):
    return request_run(store, Request([of or reproducer()], **options), offer(*names), run_options)


def claim(store, run, holder="a test", **options):
    with store.write() as tx:
        return next(iter(queue.claim(tx, run, holder, **options)), None)


def record(store, ticket, behaviour, **provenance):
    """With no behaviour, an error. Returns whether the ticket was still this attempt's."""
    with appending(store) as log:
        if not queue.remove(log.tx, [ticket]):
            return False
        revision = blobs.get(log.tx, ticket.definition, Reproducer).script.revision
        event = OutcomeRecorded(ticket.run, ticket.number, ticket.cell, revision, Status.ERROR, cause="made up")
        if behaviour:
            blobs.put(log.tx, blobs.Blob(behaviour))
            event = replace(event, status=behaviour.status, behaviour=behaviour.digest, cause=None, **provenance)
        log.append(event)
        finish.end_if_done(log, ticket.run)
    return True


def run(store, behaviours, of=None, provenance=None, **options):
    """A whole run, in which each target named does as given: a list is what it does each time, over and over."""
    id = request(store, *behaviours, of=of, **options)
    turns = {target(name): cycle(does if isinstance(does, list) else [does]) for name, does in behaviours.items()}
    while ticket := claim(store, id):
        record(store, ticket, next(turns[ticket.cell.target]), **provenance or {})
    return id
