import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC

import pytest
from sqlalchemy import delete, update

from crossver.domain.errors import StoreError
from crossver.domain.events import RunEnded, RunState
from crossver.domain.outcomes.observations import Observation, Status
from crossver.store import blobs, tables
from crossver.store.events import log
from crossver.store.reads import records
from crossver.store.schema import open_store
from tests.support import samples

pytestmark = pytest.mark.smoke


def ended(name):
    return RunEnded(name, RunState.FINISHED)


def every_row(store):
    with store.read() as tx:
        return list(log.rows(tx))


def test_each_stream_counts_its_own_versions(store):
    with log.appending(store) as held:
        held.append(ended("a"), ended("b"), ended("a"))
    with log.appending(store) as held:
        held.append(ended("a"))
    rows = every_row(store)
    assert [(row.position, row.stream, row.version) for row in rows] == [
        (1, "run/a", 1),
        (2, "run/b", 1),
        (3, "run/a", 2),
        (4, "run/a", 3),
    ]
    times = [row.occurred_at for row in rows]
    assert times == sorted(set(times))
    assert {time.tzinfo for time in times} == {UTC}


def test_a_failed_transaction_leaves_no_event_and_no_hole(store):
    def fail():
        with log.appending(store) as held:
            held.append(ended("lost"))
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    with log.appending(store) as held:
        held.append(ended("kept"))
    assert [(row.position, row.stream) for row in every_row(store)] == [(1, "run/kept")]


def test_a_reader_that_follows_the_log_misses_nothing(store, database_url):
    def write(name):
        own = open_store(database_url)
        for _ in range(40):
            with log.appending(own) as held:
                held.append(ended(name))
        own.close()

    followed = [0]
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, name) for name in "abcd"]
        while True:
            over = all(writer.done() for writer in writers)
            with store.read() as tx:
                followed += [row.position for row in log.rows(tx, after=followed[-1])]
            if over:
                break
    assert [writer.exception() for writer in writers] == [None] * 4
    assert followed == list(range(161))


def test_a_reader_sees_one_snapshot(store):
    with store.read() as tx:
        assert log.last_position(tx) == 0
        writer = threading.Thread(target=samples.run, args=(store, {"gnu@9.1": samples.prints("a")}))
        writer.start()
        writer.join()
        assert list(log.rows(tx)) == []
    assert every_row(store)


@pytest.mark.parametrize(
    "edit", [update(tables.events).values(payload="{}"), delete(tables.events), delete(tables.blobs)], ids=str
)
def test_the_database_refuses_to_edit_the_log(store, edit):
    samples.run(store, {"gnu@9.1": samples.prints("a")})
    with pytest.raises(StoreError, match="append-only"), store.write() as tx:
        tx.execute(edit)


def test_a_ticket_cannot_get_a_second_outcome(store):
    run = samples.run(store, {"gnu@9.1": samples.prints("a")})
    with store.read() as tx:
        [record] = records.of_run(tx, run)
    with pytest.raises(StoreError, match=r"(?i)unique"), log.appending(store) as held:
        held.append(record.event)


def test_raw_bytes_come_back_whole(store):
    observation = Observation(Status.COMPLETED, 0, bytes(range(256)), b"\0", evidence={"a.log": str(store).encode()})
    blob = blobs.Blob(observation)
    with store.write() as tx:
        blobs.put(tx, blob, blob)
    with store.read() as tx:
        assert blobs.get(tx, blob.digest, Observation) == observation
        with pytest.raises(StoreError, match="is missing"):
            blobs.get(tx, "0" * 64, Observation)
