"""Faults of the broker, of the command that asked, and of starting up."""

import json
import signal
import threading
from contextlib import contextmanager

import psycopg
import pytest

from crossver.store.schema import _MIGRATION_LOCK
from tests.service.paused_run import PausedRun, still_fills
from tests.support.servers import wait_until

pytestmark = pytest.mark.real


def test_a_run_outlives_the_command_that_asked(site):
    batch, _ = PausedRun(site), site.worker()
    asking = site.start("run", batch.file)
    batch.stands_midway()
    asking.signal(signal.SIGKILL)
    asking.ends(-signal.SIGKILL)
    batch.ends_with_each_cell_once()
    batch.is_answered_by(site.answer("runs", "wait", batch.run))


def test_nothing_is_lost_when_redis_is_flushed(site):
    batch, worker, redis = PausedRun(site), site.worker(slots=1), site.redis.client()
    # First with messages that nobody has read, so that only beat can bring the run to life.
    site.fall_idle()
    worker.signal_all(signal.SIGSTOP)
    wait_until(lambda: not site.listening(), what="its last read to time out")
    site.write("UPDATE heartbeats SET seen = seen + 3600")  # It counts as alive, however long the command takes.
    site.detach(batch.file)
    assert site.queued()
    redis.flushall()
    worker.signal_all(signal.SIGCONT)
    site.beat()

    batch.stands_midway(slots=1)
    redis.flushall()
    batch.ends_with_each_cell_once()
    still_fills(site, slots=1)


@pytest.mark.smoke
def test_nothing_is_lost_when_redis_is_restarted(site):
    batch, _ = PausedRun(site), site.worker()
    asking = site.start("run", batch.file, "--format", "json")
    batch.stands_midway()
    site.redis.stop()
    site.redis.start()
    batch.ends_with_each_cell_once()
    batch.is_answered_by(json.loads(asking.ends()))
    still_fills(site)


def test_a_worker_whose_run_ends_while_redis_is_down_can_be_woken_again(site):
    batch, worker = PausedRun(site, gates=(2, 3), size=6), site.worker()
    asking = site.start("run", batch.file)
    batch.stands_midway()
    site.redis.stop()
    batch.ends_with_each_cell_once()
    asking.ends()
    site.redis.start()
    still_fills(site)
    assert "Traceback" not in worker.log


def test_a_run_that_is_requested_while_redis_is_down_waits_for_it(site):
    batch, _ = PausedRun(site, gates=()), site.worker(slots=1)
    site.fall_idle()
    site.redis.stop()
    asking = site.start("run", batch.file, "--format", "json")
    asking.says(f"the broker at redis://127.0.0.1:{site.redis.port}/0 cannot be used")
    assert not batch.recorded()
    site.redis.start()
    batch.ends_with_each_cell_once()
    batch.is_answered_by(json.loads(asking.ends()))


@contextmanager
def doubling(redis, source, sink):
    """Moves each message from one of Redis's databases to another, twice. Yields those that it has moved."""
    moved, over = [], threading.Event()

    def relay():
        with redis.client(source) as sent, redis.client(sink) as delivered:
            while not over.wait(0.02):
                for key in sent.keys("crossver.*"):
                    while message := sent.rpop(key):
                        delivered.lpush(key, message, message)
                        moved.append(message)

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield moved
    finally:
        over.set()
        thread.join()


def test_no_cell_is_measured_twice_when_every_message_is_delivered_twice(site):
    batch = PausedRun(site)
    workers = [site.worker(slots=1), site.worker(slots=1)]
    site.fall_idle(workers=2)
    with doubling(site.redis, 1, 0) as moved:
        asking = site.start("run", batch.file, "--format", "json", CROSSVER_BROKER_URL=site.redis.url(1))
        batch.stands_midway()
        assert moved
        batch.ends_with_each_cell_once()
        batch.is_answered_by(json.loads(asking.ends()))
    site.fall_idle(workers=2)
    assert sum(worker.log.count(f"run={batch.run} cell=") for worker in workers) == batch.size


def test_four_processes_migrate_an_empty_database_at_once_and_go_to_work(site):
    batch = PausedRun(site, gates=())
    # Each has found the database empty by the time that it waits here.
    with psycopg.connect(site.database_url, autocommit=True) as holder:
        holder.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        workers = [site.worker(slots=1, ready=False) for _ in range(2)]
        beat, asking = site.start("beat"), site.start("run", batch.file, "--format", "json")
        site.wait_until_blocked(4)
    batch.is_answered_by(json.loads(asking.ends()))
    batch.ends_with_each_cell_once()
    beat.says("beat is running")
    assert all(worker.says("is ready").alive for worker in workers)
    assert len(site.rows("SELECT 1 FROM head")) == 1
