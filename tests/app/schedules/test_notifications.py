import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from crossver.app.queries.changes import news_of
from crossver.app.runs import request
from crossver.app.runs.finish import cancel_run
from crossver.app.schedules import notifications
from crossver.app.schedules.message import MAX_BODY, message_of
from crossver.app.schedules.notifications import deliver_due
from crossver.domain.config.notify import MAX_SITE_LENGTH, Notify
from crossver.domain.events import Trigger
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.observations import Node
from crossver.domain.plans import Request
from crossver.store import database, tables
from crossver.store.work import outbox
from tests.support import samples
from tests.support.receivers import Receiver

IDLE = replace(samples.prints(""), nodes=(Node("n1", "idle", "", False),), jobs=())
DRAINED = replace(IDLE, nodes=(Node("n1", "drained", "Epilog error", True),))
EXPECTING = '# /// crossver\n# [[expect]]\n# stdout = "a"\n# ///\nls'


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def other():
    with Receiver() as started:
        yield started


def to(*receivers, site=""):
    return Notify(tuple(receiver.url for receiver in receivers), site)


def changed(store, after="b", id="sample/one"):
    samples.run(store, {"gnu@9.1": samples.prints("a")}, of=samples.reproducer(id=id))
    return samples.run(store, {"gnu@9.1": samples.prints(after)}, of=samples.reproducer(id=id))


def night(store, behaviours, gaps=()):
    """Each reproducer does as given; with None, its cell errs."""
    options = request.RunOptions(Trigger.SCHEDULE, shared=True, schedule="nightly", gaps=gaps)
    run = request.request_run(
        store, Request([of for of, _ in behaviours]), samples.offer("gnu@9.1", "slurm@24.11"), options
    )
    by_id = {of.id: behaviour for of, behaviour in behaviours}
    while ticket := samples.claim(store, run):
        samples.record(store, ticket, by_id[ticket.cell.reproducer])
    return run


def waits(store):
    with store.read() as tx:
        return list(tx.scalars(select(tables.outbox.c.due - database.clock(tx))))


def make_due(store):
    with store.write() as tx:
        tx.execute(update(tables.outbox).values(due=0))


def test_a_change_is_sent_once_with_its_cause_and_its_page(store, receiver):
    run = changed(store)
    for _ in range(2):
        deliver_due(store, to(receiver, site="https://example.org/cv"))
    [sent] = receiver.messages
    assert (sent["title"], sent["type"]) == (f"crossver run {run}: 1 change", "warning")
    assert sent["message"].splitlines() == [
        "Changes:",
        "- sample/one on gnu 9.1",
        "  a → b",
        "  cause: nothing that crossver records has changed",
        "",
        f"https://example.org/cv/runs/{run}",
    ]
    assert waits(store) == []


def test_a_quiet_night_sends_nothing(store, receiver):
    for _ in range(2):
        night(store, [(samples.reproducer(), samples.prints("a"))])
    deliver_due(store, to(receiver))
    assert receiver.calls == 0


def test_one_message_holds_all_of_a_nights_news_with_new_drains_first(store, receiver):
    text, node, lost = (samples.reproducer(*given) for given in [(EXPECTING, "a/a"), ("sinfo", "z/z"), ("ls", "m/m")])
    night(store, [(text, samples.prints("a")), (node, IDLE)])
    night(store, [(text, samples.prints("b")), (node, DRAINED), (lost, None)], (Gap("bad.sh", "not measured: typo"),))
    deliver_due(store, to(receiver))
    [sent] = receiver.messages
    assert sent["title"] == "crossver nightly: 1 new drain, 1 change, 1 newly failed expectation, did not finish"
    assert sent["type"] == "failure"
    drains, changes, failed, missing, _ = sent["message"].split("\n\n")
    assert drains.startswith("New drains:\n- z/z on slurm 24.11\n  no drain → DRAINS (n1 drained: Epilog error)")
    assert changes.startswith("Changes:\n- a/a on gnu 9.1")
    assert failed.startswith("Newly failed expectations:\n- a/a on gnu 9.1\n  expected stdout")
    assert missing == "Did not finish:\n- 1 cell erred: made up\n- bad.sh: not measured: typo"


def test_a_cancelled_night_says_so(store, receiver):
    options = request.RunOptions(Trigger.SCHEDULE, shared=True, schedule="nightly")
    cancel_run(
        store, request.request_run(store, Request([samples.reproducer()]), samples.offer("gnu@9.1"), options), "why"
    )
    deliver_due(store, to(receiver))
    assert receiver.messages[0]["message"].startswith("Did not finish (cancelled):")


def test_a_flood_of_long_news_is_cut_but_every_part_and_the_link_remain(store):
    text, node = samples.reproducer(EXPECTING, f"a/{'a' * 190}"), samples.reproducer("sinfo", f"z/{'z' * 190}")
    night(store, [(text, samples.prints("a")), (node, IDLE)])
    drained = replace(IDLE, nodes=(Node("n1", "drained", "@x" * 900, True),))
    run = night(store, [(text, samples.prints("@b" * 900)), (node, drained)], (Gap("g" * 900, "r" * 900),) * 50)
    news = news_of(store, run)
    flood = replace(news, changes=[replace(change, why="w" * 900) for change in news.changes] * 500)
    site = "https://".ljust(MAX_SITE_LENGTH, "s")
    body = message_of(flood, site).body
    assert len(body) <= MAX_BODY
    *parts, link = body.split("\n\n")
    assert [part.split("\n")[1][0] for part in parts] == ["-"] * 4
    assert parts[1].endswith("… and 499 more")
    assert link == f"{site}/runs/{run}"


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_reproducer_cannot_mention_or_mark_up(store, receiver, format):
    changed(store, after="@channel <!here> [x](http://e.org) `y`", id="<b>/@everyone")
    deliver_due(store, Notify((f"{receiver.url}?format={format}",)))
    [sent] = receiver.messages
    assert "channel" in sent["message"]
    assert [live for live in ("@", "<!", "&lt;", "<b>", "[x]", "://", "`") if live in sent["message"]] == []


@pytest.mark.parametrize("status", [503, None])
def test_a_receiver_that_is_down_is_retried_alone_and_ever_later(store, receiver, other, status):
    changed(store)
    receiver.status = status
    for wait in (5, 10, 20):
        make_due(store)
        deliver_due(store, to(receiver, other))
        assert wait / 2 < waits(store)[0] <= wait
    deliver_due(store, to(receiver, other))
    assert (receiver.calls, other.calls) == (3, 1)
    with store.write() as tx:
        tx.execute(update(tables.outbox).values(attempts=150, due=0))
    deliver_due(store, to(receiver, other))
    assert 3500 < waits(store)[0] <= 3600
    receiver.status = 200
    make_due(store)
    deliver_due(store, to(other, receiver))
    assert (receiver.messages, other.calls, waits(store)) == (other.messages, 1, [])


def test_while_one_beat_sends_the_store_is_free_and_another_beat_sends_nothing(store, receiver):
    changed(store)
    called, answer = threading.Event(), threading.Event()
    receiver.before_answering = lambda: (called.set(), answer.wait(30))
    with ThreadPoolExecutor(1) as beats:
        first = beats.submit(deliver_due, store, Notify((f"{receiver.url}?rto=30",)))
        assert called.wait(30)
        deliver_due(store, to(receiver))
        with store.write() as tx:
            assert tx.execute(update(tables.outbox).values(delivered="[]")).rowcount == 1
        assert not first.done()
        answer.set()
        first.result()
    assert (receiver.calls, waits(store)) == (1, [])


def test_of_beats_that_claim_at_once_one_wins(store):
    run, together = changed(store), threading.Barrier(4, timeout=30)

    def claim(_):
        together.wait()
        with store.write() as tx:
            return outbox.claim(tx, run, 60)

    with ThreadPoolExecutor(4) as beats:
        assert sum(entry is not None for entry in beats.map(claim, range(4))) == 1


def test_a_beat_that_lost_its_lease_calls_no_further_receiver(store, receiver, other):
    run = changed(store)

    def taken_over():
        make_due(store)
        with store.write() as tx:
            outbox.claim(tx, run, 60)

    receiver.before_answering = taken_over
    deliver_due(store, to(receiver, other))
    assert (receiver.calls, other.calls, len(waits(store))) == (1, 0, 1)


def test_a_beat_that_is_stopped_leaves_the_rest_to_the_next(store, receiver, other):
    changed(store)
    stop = threading.Event()
    receiver.before_answering = stop.set
    deliver_due(store, to(receiver, other), stop)
    assert other.calls == 0
    make_due(store)
    deliver_due(store, to(receiver, other))
    assert (receiver.calls, other.calls) == (1, 1)


def test_with_no_receiver_the_news_is_dropped(store):
    changed(store)
    assert len(waits(store)) == 1
    deliver_due(store, Notify())
    assert waits(store) == []


def test_news_a_week_old_is_dropped_with_a_log_line(store, receiver, caplog):
    run = changed(store)
    with store.write() as tx:
        tx.execute(update(tables.runs).values(ended_at=database.now(tx) - timedelta(days=7)))
    deliver_due(store, to(receiver))
    assert (receiver.calls, waits(store)) == (0, [])
    assert f"run {run}: its message is 7 days old" in caplog.text


def test_a_message_that_cannot_be_made_does_not_hold_up_the_next(store, receiver, monkeypatch, caplog):
    bad, good = changed(store), changed(store, id="sample/two")
    monkeypatch.setattr(notifications, "news_of", lambda store, run: {good: news_of(store, run)}[run])
    deliver_due(store, to(receiver))
    assert [good in sent["title"] for sent in receiver.messages] == [True]
    assert f"run {bad}: its message could not be made" in caplog.text
    assert len(waits(store)) == 1


@pytest.mark.parametrize("status", [403, None])
def test_no_secret_reaches_a_log_or_the_store(store, receiver, other, caplog, capfd, status):
    changed(store)
    receiver.status = status
    caplog.set_level(1)
    deliver_due(store, to(receiver, other))
    assert "receiver 1 (json) did not take the message" in caplog.text
    assert "message sent to receiver 2 (json)" in caplog.text
    with store.read() as tx:
        kept = repr(tx.execute(select(tables.outbox)).one())
    assert Receiver.SECRET not in caplog.text + kept + "".join(capfd.readouterr())
