from concurrent.futures import ThreadPoolExecutor

import pytest

from crossver.app.runs import finish, request
from crossver.domain.events import RunState
from crossver.domain.plans import Request
from crossver.store.reads import records
from crossver.store.work import queue
from tests.support import samples

pytestmark = pytest.mark.smoke


def test_each_ticket_goes_to_one_claimer(store):
    run = samples.request(store, *(f"gnu@9.{minor}" for minor in range(30)))
    with ThreadPoolExecutor(6) as pool:
        claimed = list(pool.map(lambda _: samples.claim(store, run), range(40)))
    assert sorted(ticket.number for ticket in claimed if ticket) == list(range(1, 31))


def test_a_late_attempt_cannot_replace_an_outcome(store):
    run = samples.request(store, "gnu@9.1")
    lapsed = samples.claim(store, run, seconds=-1)
    second = samples.claim(store, run)
    assert (lapsed.attempt, second.attempt) == (1, 2)

    assert not samples.record(store, lapsed, samples.prints("late"))
    assert samples.record(store, second, samples.prints("in time"))
    assert not samples.record(store, lapsed, samples.prints("later"))
    with store.read() as tx:
        assert [record.event.behaviour for record in records.of_run(tx, run)] == [samples.prints("in time").digest]
        assert records.run(tx, run).state is RunState.FINISHED


def test_renewing_keeps_a_lease_and_names_those_that_were_lost(store):
    run = samples.request(store, "gnu@9.1")
    lost = samples.claim(store, run, seconds=-1)
    mine = samples.claim(store, run, seconds=-1)
    with store.write() as tx:
        assert queue.renew(tx, [lost, mine]) == [lost]
    assert samples.claim(store, run) is None


def test_a_released_ticket_waits_for_its_retry(store):
    run = samples.request(store, "gnu@9.1", "gnu@9.7")
    later, now = samples.claim(store, run), samples.claim(store, run)
    with store.write() as tx:
        queue.release(tx, later, after=600)
        queue.release(tx, now, after=-1)
    assert samples.claim(store, run).number == now.number
    assert samples.claim(store, run) is None


def test_cancelling_keeps_what_was_recorded_and_shuts_out_the_rest(store):
    run = samples.request(store, "gnu@9.1", "gnu@9.4", "gnu@9.7")
    samples.record(store, samples.claim(store, run), samples.prints("kept"))
    under_way = samples.claim(store, run)

    assert finish.cancel_run(store, run, "a test") == 2
    assert not samples.record(store, under_way, samples.prints("too late"))
    assert finish.cancel_run(store, run, "again") == 0
    with store.read() as tx:
        assert [record.event.status for record in records.of_run(tx, run)] == ["completed", "cancelled", "cancelled"]
        assert records.run(tx, run).state is RunState.CANCELLED


def test_a_batch_holds_only_first_attempts_at_one_reproducer(store):
    both = Request([samples.reproducer("ls", "sample/one"), samples.reproducer("df", "sample/two")])
    run = request.request_run(store, both, samples.offer(*(f"gnu@9.{minor}" for minor in range(5))))
    samples.claim(store, run, seconds=-1)

    def batch():
        with store.write() as tx:
            return [ticket.number for ticket in queue.claim(tx, run, "a test", batch_of=lambda definition: 3)]

    assert list(iter(batch, [])) == [[1], [2, 3, 4], [5], [6, 7, 8], [9, 10]]
