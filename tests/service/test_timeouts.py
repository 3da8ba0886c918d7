"""Faults that only time can mend or reveal. Each takes 20 s of doing nothing, so the trials run side by side."""

import json
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from crossver.store.work.queue import LEASE_SECONDS
from tests.service.deployment import PATIENCE, opened
from tests.service.paused_run import PausedRun, still_fills
from tests.support.servers import Postgres, wait_until

pytestmark = pytest.mark.real


def leases(site):
    return site.rows("SELECT number, claims, due FROM queue WHERE holder IS NOT NULL ORDER BY number")


def a_workers_child_is_killed(site):
    batch, worker = PausedRun(site), site.worker()
    asking = site.start("run", batch.file, "--format", "json")
    batch.stands_midway()
    victim, _ = worker.children()
    os.kill(victim, signal.SIGKILL)
    batch.holds(1)

    batch.ends_with_each_cell_once()
    batch.is_answered_by(json.loads(asking.ends()))
    still_fills(site)


def a_whole_worker_is_killed(site):
    batch, worker = PausedRun(site), site.worker()
    site.beat()
    site.detach(batch.file)
    batch.stands_midway()
    # Only the parent: its children and their sandboxes have to follow it by themselves.
    worker.signal(signal.SIGKILL)
    died = time.time()
    batch.holds(0)
    assert [lease.due < died + 30 for lease in leases(site)] == [True, True]

    site.worker()
    batch.ends_with_each_cell_once()


def a_worker_is_frozen_past_its_lease_and_resumed(site):
    batch, frozen = PausedRun(site), site.worker()
    asking = site.start("run", batch.file, "--format", "json")
    batch.stands_midway()
    frozen.signal_all(signal.SIGSTOP)
    # Its sandboxes are not frozen, so it will wake with two results that are no longer wanted.
    batch.let_through()
    batch.holds(0)
    other = site.worker()
    batch.holds(2)
    assert [(lease.number, lease.claims) for lease in leases(site)] == [(11, 2), (12, 2)]

    frozen.signal_all(signal.SIGCONT)
    wait_until(lambda: len(re.findall(": (dropped|stopped)", frozen.log)) == 2, PATIENCE, "both to be given up")
    assert not {11, 12} & {event["ticket"] for event in batch.recorded()}
    batch.ends_with_each_cell_once()
    batch.is_answered_by(json.loads(asking.ends()))
    other.signal(signal.SIGTERM)
    other.ends()
    still_fills(site)


def a_worker_is_frozen_while_it_holds_the_logs_lock(site):
    batch, frozen = PausedRun(site, gates=[2], size=5), site.worker(slots=1)
    asking = site.start("run", batch.file)
    batch.stands_midway(slots=1)
    with psycopg.connect(site.database_url) as lock:
        lock.execute("SELECT 1 FROM head FOR UPDATE")
        batch.let_through()
        site.wait_until_blocked(1)
        frozen.signal_all(signal.SIGSTOP)
    site.worker(slots=1)
    batch.ends_with_each_cell_once()
    asking.ends()
    frozen.signal_all(signal.SIGCONT)
    still_fills(site)


def postgres_is_restarted(site):
    batch, worker, beat = PausedRun(site, gates=(11, 12, 200), size=200), site.worker(), site.beat()
    asking = site.start("run", batch.file, "--format", "json")
    batch.stands_midway()
    site.postgres.stop()
    batch.let_through()
    worker.says("not recorded yet", times=2)
    asking.says("cannot be used")
    beat.says("reconciler: the store")
    site.postgres.start()

    # And again at full speed, where it may cut a claim or a commit in two.
    wait_until(lambda: len(batch.recorded()) > 70, PATIENCE, "the run to go on")
    site.postgres.stop()
    site.postgres.start()
    batch.ends_with_each_cell_once()
    batch.is_answered_by(json.loads(asking.ends()))
    beat.says("reconciler: working again")


def a_long_cell_keeps_its_lease(site):
    batch = PausedRun(site, gates=[1], size=1)
    site.worker()
    asking = site.start("run", batch.file)
    batch.holds(1)
    sleeping, (first,) = batch.held(), leases(site)
    wait_until(lambda: leases(site)[0].due > first.due + LEASE_SECONDS, PATIENCE, "the first lease's end to pass")
    assert (batch.held(), leases(site)[0].claims) == (sleeping, 1)
    batch.ends_with_each_cell_once()
    asking.ends()
    assert "waiting" not in asking.log


def the_worker_listens_to_another_broker(site):
    batch, _ = PausedRun(site, gates=(), size=5), site.worker(slots=1, CROSSVER_BROKER_URL=site.redis.url(1))
    site.fall_idle(number=1)
    asking = site.start("run", batch.file)
    asking.says("idle workers do not answer")
    assert site.queued() == 1
    site.worker()
    batch.ends_with_each_cell_once()
    asking.ends()


TRIALS = [
    a_workers_child_is_killed,
    a_whole_worker_is_killed,
    a_worker_is_frozen_past_its_lease_and_resumed,
    a_worker_is_frozen_while_it_holds_the_logs_lock,
    postgres_is_restarted,
    a_long_cell_keeps_its_lease,
    the_worker_listens_to_another_broker,
]


@pytest.fixture(scope="module")
def under_way(request, tmp_path_factory, postgres):
    """The trials that were selected, each on a site of its own."""

    def attempt(trial, folder):
        with ExitStack() as stack:
            server = stack.enter_context(Postgres()) if trial is postgres_is_restarted else postgres
            trial(stack.enter_context(opened(folder, server)))

    chosen = [item.callspec.params["trial"] for item in request.session.items if item.path == request.path]
    with ThreadPoolExecutor(len(chosen)) as threads:
        yield {trial: threads.submit(attempt, trial, tmp_path_factory.mktemp(trial.__name__)) for trial in chosen}


@pytest.mark.parametrize("trial", TRIALS)
def test_each_cell_is_recorded_once_when(trial, under_way):
    under_way[trial].result()
