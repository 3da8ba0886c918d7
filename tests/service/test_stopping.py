"""SIGTERM to every process of a service, which is how systemd stops one unless it is told otherwise."""

import pytest

from tests.service.paused_run import PausedRun
from tests.support.process_trees import terminate, tree_of

pytestmark = pytest.mark.real

ORDERS = {"parents first": list, "children first": reversed}


def stop_tree(process, order, code=0):
    terminate(ORDERS[order](tree_of(process.pid)), pause=0.002)
    process.ends(code)
    for word in ("memory", "failed", "Traceback"):
        assert word not in process.log


@pytest.mark.parametrize("command", ["worker", "serve"])
def test_a_stopped_service_records_no_killed_script_and_uses_up_no_attempt(site, command):
    # With its sleep killed, this script goes on and exits 0, so nothing in its outcome shows the signal.
    batch = PausedRun(site, gates=(2, 3), size=4)
    site.detach(batch.file)
    for order in ORDERS:
        if command == "worker":
            process = site.worker()
        else:
            process = site.start("serve", "--port", "0", "--schedule", "-j", "2", CROSSVER_BROKER_URL="")
        batch.holds(2)
        stop_tree(process, order)
        batch.holds(0)
        assert [event["ticket"] for event in batch.recorded()] == [1], order
        assert site.rows("SELECT holder, attempts FROM queue") == [(None, 0)] * 3, order


@pytest.mark.parametrize("order", ORDERS)
def test_a_stopped_command_cancels_its_cells_and_records_no_killed_script(site, order):
    batch = PausedRun(site, gates=(1, 2), size=2)
    command = site.start("run", batch.file, CROSSVER_BROKER_URL="")
    batch.holds(2)
    stop_tree(command, order, code=130)
    assert [event["status"] for event in batch.recorded()] == ["cancelled"] * 2


def test_a_cluster_whose_daemons_are_stopped_first_is_handed_back(site):
    batch = PausedRun(site, gates=[1], size=1, target="slurm@24.11")
    site.detach(batch.file)
    worker = site.worker(slots=1)
    batch.holds(1)
    stop_tree(worker, "children first")
    assert batch.recorded() == []
    assert site.rows("SELECT holder, attempts FROM queue") == [(None, 0)]
