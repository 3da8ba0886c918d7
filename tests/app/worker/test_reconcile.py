from datetime import timedelta

import pytest

from crossver.app.queries import show
from crossver.app.queries.changes import news_of
from crossver.app.runs import request
from crossver.app.runs.request import RunOptions
from crossver.app.worker import reconcile
from crossver.domain.errors import InputError
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.store.reads import records
from crossver.store.work import heartbeats, queue, ticket_groups
from crossver.store.work.heartbeats import Heartbeat, Role
from tests.support import samples


def shared(store, *names, **options):
    return samples.request(store, *names, run_options=RunOptions(shared=True, **options))


def alive(store, name, slots=2, role=Role.WORKER):
    with store.write() as tx:
        heartbeats.beat(tx, Heartbeat(name, role, f"{name}-host", slots))


def refuse(store, worker, failed=False):
    ticket = samples.claim(store, None, worker)
    with store.write() as tx:
        ticket_groups.refuse(tx, ticket, worker, "it would rather not", failed=failed)
        queue.hand_back(tx, ticket)


def woken(store):
    calls = []
    reconcile.reconcile(store, calls.append)
    return sum(calls)


def state(store, run):
    with store.read() as tx:
        return records.run(tx, run).state


def test_workers_take_a_question_then_a_run_then_the_night_and_never_a_commands_own(store):
    samples.request(store, "gnu@9.1")
    nightly = shared(store, "gnu@9.1", trigger=Trigger.SCHEDULE)
    older, newer = shared(store, "gnu@9.1"), shared(store, "gnu@9.1")
    question = shared(store, "gnu@9.1", trigger=Trigger.ONE_OFF)
    assert [ticket.run for ticket in iter(lambda: samples.claim(store, None), None)] == [
        question,
        older,
        newer,
        nightly,
    ]


def test_only_idle_slots_with_something_to_claim_are_woken(store):
    shared(store, "gnu@9.1", "gnu@9.4", "gnu@9.7")
    assert woken(store) == 0
    alive(store, "one")
    assert woken(store) == 2
    samples.claim(store, None, "one")
    samples.claim(store, None, "one", seconds=-1)
    assert woken(store) == 1


def test_a_lane_that_all_refuse_waits_and_is_named_and_at_last_errs(store, monkeypatch):
    run = shared(store, "gnu@9.1", "gnu@9.7")
    assert "no worker is running" in reconcile.obstacles(store, run)[0]
    alive(store, "one")
    refuse(store, "one")
    samples.record(store, samples.claim(store, None, "one"), samples.prints("a"))
    assert (woken(store), samples.claim(store, None, "one"), state(store, run)) == (0, None, "running")
    assert reconcile.obstacles(store, run) == ["no worker can take 1 cell on gnu 9.1 (one-host: it would rather not)"]

    monkeypatch.setattr(reconcile, "_WAIT_FOR_ANOTHER_WORKER", timedelta(seconds=-1))
    woken(store)
    assert state(store, run) == "finished"
    assert news_of(store, run).errors == {"no worker can take it: one-host: it would rather not": 1}


def test_a_failed_build_is_an_error_only_once_no_other_worker_is_left_to_try(store):
    run = shared(store, "gnu@9.1")
    for worker in ("one", "two"):
        alive(store, worker)
    refuse(store, "one", failed=True)
    assert woken(store)
    refuse(store, "two")
    woken(store)
    assert state(store, run) == "finished"


def test_a_night_past_its_deadline_ends_and_is_news(store):
    run = shared(store, "gnu@9.1", trigger=Trigger.SCHEDULE, deadline=timedelta(seconds=-1))
    woken(store)
    assert (state(store, run), news_of(store, run).unfinished) == ("overdue", True)


def test_a_run_whose_own_command_died_is_cancelled(store, monkeypatch):
    run = samples.request(store, "gnu@9.1")
    woken(store)
    assert state(store, run) == "running"
    monkeypatch.setattr(reconcile, "_CANCELLED_AFTER", timedelta(seconds=-1))
    woken(store)
    assert state(store, run) == "cancelled"


def test_a_retry_measures_only_what_erred(store):
    with pytest.raises(InputError, match="has not ended"):
        request.retry_run(store, samples.request(store, "gnu@9.1"), RunOptions())
    run = samples.run(store, {"gnu@9.1": samples.prints("a"), "gnu@9.7": None})
    again = request.retry_run(store, run, RunOptions())
    samples.record(store, samples.claim(store, again), samples.prints("a"))
    assert [str(result.target) for result in show.answer_of_run(store, again).results] == ["gnu@9.7"]
    assert request.retry_run(store, again, RunOptions()) is None


def test_a_batch_in_one_slot_does_not_keep_the_others_asleep(store):
    shared(store, *(f"gnu@9.{minor}" for minor in range(6)))
    alive(store, "one")
    for _ in range(4):
        samples.claim(store, None, "one")
    assert woken(store) == 1


def test_a_cell_that_needs_a_vm_is_left_to_a_worker_that_has_one_and_the_runs_other_cells_are_not(store, monkeypatch):
    needy, plain = samples.reproducer("# /// crossver\n# vm = true\n# ///\nls", "sample/a-vm"), samples.reproducer()
    offer = samples.offer("gnu@9.1", "gnu@9.7")
    run = request.request_run(store, Request([needy, plain]), offer, RunOptions(shared=True))
    alive(store, "small")
    with store.write() as tx:
        [ticket] = queue.claim(tx, None, "small")
        assert ticket.cell.reproducer == needy.id
        ticket_groups.refuse_vm(tx, ticket, "small", "it has no QEMU")
        queue.hand_back(tx, ticket)
    taken = list(iter(lambda: samples.claim(store, None, "small"), None))
    assert [ticket.cell.reproducer for ticket in taken] == [plain.id] * 2
    assert reconcile.obstacles(store, run) == [
        "no worker can take 2 cells on gnu 9.1, 9.7 (small-host: it has no QEMU)"
    ]
    other = samples.claim(store, None, "large")
    assert other.cell.reproducer == needy.id
    with store.write() as tx:
        queue.hand_back(tx, other)

    monkeypatch.setattr(reconcile, "_WAIT_FOR_ANOTHER_WORKER", timedelta(seconds=-1))
    woken(store)
    with store.read() as tx:
        assert [cell.reproducer for cell in queue.remaining_cells(tx, run, 9)] == [plain.id] * 2
