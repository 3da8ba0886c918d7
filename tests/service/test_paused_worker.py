import pytest

from tests.support.commands import processes_with
from tests.support.hosts import in_small_steps, pause_tree
from tests.support.servers import wait_until
from tests.workers.sandbox.processes import new_mark

pytestmark = pytest.mark.real


def test_a_slurm_cell_whose_worker_is_paused_is_measured_again_alone(site):
    """The oldest image is used, because a pause does not use up the supervisor's timer under a newer bash."""
    mark, worker = new_mark(), site.worker()
    path = site.crossver.write("paused.sh", f"{in_small_steps(mark)}; sinfo -h -o %T", "timeout = 6")
    run = site.detach(path, "--on", "slurm@20.11")
    wait_until(lambda: processes_with(mark), 180)
    pause_tree(worker.pid, 6)
    [cell] = site.answer("runs", "wait", run)["cells"]
    assert (cell["status"], cell["stdout"]) == ("completed", "idle\n")
    assert "measuring it alone: the script timed out" in worker.log
