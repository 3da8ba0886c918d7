"""SIGTERM to every process of a service, which is how systemd stops one unless it is told otherwise."""

import pytest

from tests.service.deployment import PATIENCE
from tests.service.paused_run import PausedRun
from tests.support.process_trees import ancestry_of, terminate, tree_of
from tests.support.servers import wait_until

pytestmark = pytest.mark.real

ORDERS = {"parents first": list, "children first": reversed}


def paused(site, order, **options):
    """With its sleep killed, the script goes on and exits 0. If it is silent too, only its keeper's signal tells."""
    return PausedRun(site, silent=order == "parents first", **options)


def stop_tree(process, order, code=0):
    terminate(ORDERS[order](tree_of(process.pid)), pause=0.002)
    process.ends(code)
    for word in ("memory", "failed", "Traceback"):
        assert word not in process.log


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("command", ["worker", "serve"])
def test_a_stopped_service_records_no_killed_script_and_uses_up_no_attempt(site, command, order):
    batch = paused(site, order, gates=(2, 3), size=4)
    site.detach(batch.file)
    if command == "worker":
        process = site.worker()
    else:
        process = site.start("serve", "--port", "0", "--schedule", "-j", "2", CROSSVER_BROKER_URL="")
    batch.holds(2)
    stop_tree(process, order)
    batch.holds(0)
    assert [event["ticket"] for event in batch.recorded()] == [1]
    assert site.rows("SELECT holder, attempts FROM queue") == [(None, 0)] * 3


def test_each_process_below_a_worker_may_get_the_signal_long_before_it(site):
    batch = PausedRun(site, gates=[1], size=1, silent=False)
    command = site.start("run", batch.file, CROSSVER_BROKER_URL="")

    def held_anew_after(signalled):
        batch.holds(1)
        [sleep] = batch.held()
        terminate(signalled(ancestry_of(sleep, command.pid)))
        wait_until(lambda: batch.recorded() or set(batch.held()) - {sleep}, PATIENCE, "another measurement")
        assert batch.recorded() == []
        assert site.rows("SELECT attempts FROM queue") == [(1,)]

    sleep, script, bubblewrap, keeper, launcher = 0, 1, -3, -2, -1
    for steps in ([sleep], [bubblewrap], [script], [launcher, keeper, sleep]):
        held_anew_after(lambda line, steps=steps: [line[step] for step in steps])
    stop_tree(command, "parents first", code=130)


@pytest.mark.parametrize("order", ORDERS)
def test_a_stopped_command_cancels_its_cells_and_records_no_killed_script(site, order):
    batch = paused(site, order, gates=(1, 2), size=2)
    command = site.start("run", batch.file, CROSSVER_BROKER_URL="")
    batch.holds(2)
    stop_tree(command, order, code=130)
    assert [event["status"] for event in batch.recorded()] == ["cancelled"] * 2


def test_a_cluster_whose_daemons_are_stopped_first_is_handed_back(site):
    batch = paused(site, "children first", gates=[1], size=1, target="slurm@24.11")
    site.detach(batch.file)
    worker = site.worker(slots=1)
    batch.holds(1)
    stop_tree(worker, "children first")
    assert batch.recorded() == []
    assert site.rows("SELECT holder, attempts FROM queue") == [(None, 0)]
