"""Nights on which nothing changed send no notification, whatever happens to the machine and its workers.

NIGHTS says how many follow the first. The load and the moments of the restarts are random, and SEED repeats them.
"""

import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from crossver.app.schedules.scheduler import request_due
from crossver.config import read_config
from crossver.settings import read_settings
from tests.service.deployment import PATIENCE
from tests.support.process_trees import terminate, tree_of
from tests.support.receivers import Receiver
from tests.support.servers import wait_until

NIGHTS = int(os.environ.get("NIGHTS", "2"))

pytestmark = [pytest.mark.real, pytest.mark.timeout(900 + 120 * NIGHTS)]

WORKERS = 2
MOST_BUSY_LOOPS = 4

# Among these are a drain, a cancelled job, and scripts whose answers depend on timing.
COREUTILS = ["ls-garbage", "ls-long-columns", "cp-no-clobber", "dd-slow-pipe", "timeout-status"]
SLURM = ["epilog-fails", "cancel-message"]
COREUTILS_TARGETS = ["gnu@9.1", "uutils@0.0.30"]
SLURM_TARGETS = ["slurm@22.05", "slurm@24.11"]
CELLS = len(COREUTILS) * len(COREUTILS_TARGETS) + len(SLURM) * len(SLURM_TARGETS) + 1

# A loop ends by itself if the test is killed.
BUSY_LOOP = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): pass"


@contextmanager
def load(loops):
    with ExitStack() as stack:
        for _ in range(loops):
            loop = stack.enter_context(subprocess.Popen([sys.executable, "-S", "-c", BUSY_LOOP, str(os.getpid())]))
            stack.callback(loop.kill)
        yield


def request_night(site, number):
    """The nights lie in the future, so that beat has none of its own to make up for."""
    config = read_config(read_settings(site.crossver.env))
    (run,) = request_due(site.store, config.schedules, config.sources, datetime.now(UTC) + timedelta(days=number + 1))
    return run


def wait_for_cells_under_way(site, run, after):
    def under_way():
        held = site.rows("SELECT 1 FROM queue WHERE holder IS NOT NULL")
        return (held and len(site.events("OutcomeRecorded", run)) >= after) or site.events("RunEnded", run)

    wait_until(under_way, PATIENCE, f"{after} outcomes")


def stop(workers, chance):
    """By default systemd signals a unit's main process, and then the others in no set order. Returns their number."""
    trees = [tree_of(worker.pid) for worker in workers]
    for main, *others in trees:
        # The shuffle has a generator of its own, so that a seed's later choices do not depend on the tree's size.
        random.Random(chance.random()).shuffle(others)
        terminate([main, *others])
    for worker in workers:
        worker.ends()
        assert "Traceback" not in worker.log
    return sum(map(len, trees))


def start(site):
    return [site.worker(ready=False) for _ in range(WORKERS)]


def delivered(site, receiver):
    """A run's message enters the outbox as the run ends, and leaves it only once the receiver has it."""
    wait_until(lambda: not site.rows("SELECT 1 FROM outbox"), PATIENCE, "an empty outbox")
    return receiver.messages


def test_unchanged_nights_under_load_and_restarts_send_nothing_and_a_change_does(site):
    seed = int(os.environ.get("SEED", random.randrange(10**6)))
    chance, interrupted, baseline = random.Random(seed), 0, None
    print(f"SEED={seed}")
    site.crossver.write("control.sh", "expr 6 + 1", "targets = ['gnu@9.1']")
    with Receiver() as receiver:
        site.configure(f"""
            [[schedule]]
            name = "nightly"
            cron = "0 {(datetime.now(UTC).hour + 12) % 24} * * *"
            reproducers = {[*COREUTILS, *SLURM, "../cases"]}
            targets = {[*COREUTILS_TARGETS, *SLURM_TARGETS]}
            [notify]
            urls = ["{receiver.url}"]
        """)
        site.beat()
        wait_until(lambda: site.rows("SELECT 1 FROM schedules"), PATIENCE, "the schedule")
        workers = start(site)

        for night in range(NIGHTS + 1):
            started, loops = time.monotonic(), [chance.randint(0, MOST_BUSY_LOOPS) for _ in range(2)]
            for worker in workers:
                worker.says("is ready")
            with load(loops[0]):
                run = request_night(site, night)
                wait_for_cells_under_way(site, run, after=chance.randrange(CELLS - 2))
                # This waits for nothing. It moves the signal to any stage of a cell.
                time.sleep(chance.random())
                processes = stop(workers, chance)
            left = site.rows("SELECT holder, attempts FROM queue")
            assert set(left) <= {(None, 0)}
            interrupted += bool(left)
            workers = start(site)
            with load(loops[1]):
                ending = site.ending(run)
            outcomes = site.events("OutcomeRecorded", run)
            print(
                f"night {night}: {loops[0]} and then {loops[1]} busy loops, {processes} processes stopped with "
                f"{len(left)} cells left, {len(outcomes)} outcomes, {time.monotonic() - started:.0f} s"
            )
            assert delivered(site, receiver) == []
            assert ending["state"] == "finished"
            # A rerun would keep a killed script from the receiver, but its cell would be called flaky.
            behaviours = {(str(outcome["cell"]), outcome["status"], outcome["behaviour"]) for outcome in outcomes}
            baseline = baseline or behaviours
            assert behaviours == baseline
            assert [status for _, status, _ in behaviours] == ["completed"] * CELLS
        assert interrupted, "every night was over before its workers were stopped"

        site.crossver.write("control.sh", "expr 6 + 2", "targets = ['gnu@9.1']")
        site.ending(request_night(site, NIGHTS + 1))
        (message,) = delivered(site, receiver)
    assert message["title"] == "crossver nightly: 1 change"
    assert "cases/control" in message["message"]
