"""Workers and runs, as an operator sees them."""

import json
import os
import re
import shutil
import signal

import psycopg
import pytest

from crossver_workers.images.cache.locks import PINS
from tests.service.deployment import PATIENCE
from tests.service.paused_run import PausedRun
from tests.support import sites
from tests.support.commands import Crossver
from tests.support.images import CACHE
from tests.support.servers import wait_until

pytestmark = pytest.mark.real


def behaviours(answer):
    return {(cell["target"], *cell["params"].values()): cell["behaviour"] for cell in answer["cells"]}


def test_spank_missing_image_behaves_as_on_one_machine(site, tmp_path_factory):
    alone = Crossver(tmp_path_factory.mktemp("alone")).json("run", "spank-missing-image")
    worker = site.worker(slots=6)
    shared = site.answer("run", "spank-missing-image")
    assert behaviours(shared) == behaviours(alone)
    assert worker.log.count("catalogue/spank-missing-image on slurm@") >= len(shared["cells"]) >= 36
    assert {cell["drained"] for cell in shared["cells"]} == {True, False, None}


@pytest.mark.smoke
def test_includes_travel_through_the_store_and_the_log_names_run_and_cell(site, tmp_path):
    case = site.crossver.write("reads.sh", "od -An -tx1 data/bytes", "include = ['data']")
    (tmp_path / "cases/data").mkdir()
    (tmp_path / "cases/data/bytes").write_bytes(b"\0\xff")
    run = site.detach(case, "--on", "gnu@9.1")
    shutil.rmtree(tmp_path / "cases")
    worker = site.worker(slots=1)
    assert [cell["stdout"] for cell in site.answer("runs", "wait", run)["cells"]] == [" 00 ff\n"]
    ((key,),) = site.rows("SELECT cell FROM outcomes")
    worker.says(f"INFO run={run} cell={key} cases/reads on gnu@9.1: completed")


def test_a_limited_worker_leaves_the_rest_and_the_waiting_command_says_so(site):
    asking = site.start("ask", "ls", "--on", "gnu@9.1", "--on", "busybox@1.35", "--format", "json")
    asking.says('no worker is running on this store; start one with "crossver worker"')
    gnu = site.worker("--on", "gnu", slots=1)
    asking.says("no worker can take 1 cell on busybox 1.35").says("it is limited to gnu")
    gnu.says("on gnu@9.1: completed")

    busybox = site.worker("--on", "busybox", slots=1)
    assert [cell["status"] for cell in json.loads(asking.ends())["cells"]] == ["completed", "completed"]
    busybox.says("on busybox@1.35.0: completed")


def test_workers_measure_a_divergent_one_off_again(site):
    site.worker(slots=1)
    cells = site.answer("ask", "mktemp -u tmp.XXXXXX", "--on", "gnu@9.1", "--on", "busybox@1.35")["cells"]
    assert [cell["flaky"] for cell in cells] == [True, True]


def test_a_worker_that_finds_every_ticket_locked_does_not_fall_asleep(site):
    batch = PausedRun(site, gates=(), size=2)
    site.detach(batch.file)
    with psycopg.connect(site.database_url) as lock:
        lock.execute("SELECT 1 FROM queue FOR UPDATE")
        site.worker(slots=1)
        scans = "SELECT seq_scan + idx_scan FROM pg_stat_user_tables WHERE relname = 'queue'"
        wait_until(lambda: site.rows(scans)[0][0] > 30, PATIENCE, "it to try again and again")
    batch.ends_with_each_cell_once()


@pytest.mark.parametrize("how", ["SIGTERM", "SIGTERM to all", "Ctrl-C", "SIGTERM without Redis"])
def test_a_worker_that_is_stopped_hands_its_cells_back_at_once(site, how):
    batch, worker = PausedRun(site, gates=(2, 3), size=6), site.worker()
    site.detach(batch.file)
    batch.stands_midway()
    if how == "SIGTERM without Redis":
        site.redis.stop()
    send = worker.signal_all if how in ("SIGTERM to all", "Ctrl-C") else worker.signal
    send(signal.SIGINT if how == "Ctrl-C" else signal.SIGTERM)
    worker.ends()
    batch.holds(0)
    assert site.rows("SELECT holder, attempts, due FROM queue") == [(None, 0, 0)] * 5
    assert not site.rows("SELECT 1 FROM heartbeats")
    assert "Traceback" not in worker.log
    assert "DUMP" not in worker.log


def test_a_run_is_listed_and_cancelled_and_its_cell_stops(site):
    batch, _ = PausedRun(site, gates=[2], size=5), site.worker(slots=1)
    asking = site.start("run", batch.file)
    batch.holds(1)
    assert re.search(rf"{batch.run} .* running +1 of 5", site.crossver("runs", "list").stdout)
    assert "with 4 cells to go" in site.crossver("runs", "cancel", batch.run).stdout
    asking.ends(3)
    batch.holds(0)
    assert [event["status"] for event in batch.recorded()] == ["completed", *["cancelled"] * 4]
    assert site.ending(batch.run)["state"] == "cancelled"


def test_a_cell_that_keeps_killing_its_worker_is_an_error_and_can_be_retried(site):
    batch, worker = PausedRun(site, gates=[2], size=3), site.worker(slots=1)
    asking = site.start("run", batch.file, "--format", "json")
    for _ in range(3):
        batch.holds(1)
        os.kill(*worker.children(), signal.SIGKILL)
        batch.holds(0)
        site.write("UPDATE queue SET due = 0 WHERE number = 2")  # As if the lease had lapsed.
    cells = json.loads(asking.ends(3))["cells"]
    assert [cell["status"] for cell in cells] == ["completed", "error", "completed"]
    assert "its worker died" in cells[1]["cause"]

    retrying = site.start("runs", "retry", batch.run, "--format", "json")
    batch.holds(1)
    batch.let_through()
    assert [cell["stdout"] for cell in json.loads(retrying.ends())["cells"]] == ["2\n"]


def test_a_worker_mixes_versions_and_pins_and_records_the_image_of_each(site):
    header = 'subject = "slurm"\nslurm.versions = { nodes = "slurm@20.11", clients = "slurm@20.11" }'
    case = site.crossver.write("mixed.sh", "srun /usr/sbin/slurmd -V", header)
    site.worker(slots=1)
    [cell] = site.answer("run", case, "--on", "slurm@22.05")["cells"]
    assert cell["stdout"].startswith("slurm-wlm 20.11.")
    assert [each["source"] for each in cell["roles"]] == ["bookworm", "bullseye", "bullseye"]
    assert {(each["image"],) for each in cell["roles"]} <= set(map(tuple, site.rows("SELECT digest FROM images")))
    pinned = [folder.parent.name for folder in CACHE.glob(f"*/*/{PINS}") if (folder / cell["run"]).is_symlink()]
    assert sorted(name.partition("-")[0] for name in pinned) == ["bookworm", "bullseye"]


def test_a_worker_boots_a_site_whose_folder_it_does_not_have(site):
    files = {"slurm.conf": f"{sites.HEAD}TaskProlog=/opt/prolog.sh\nInclude nodes.conf", "nodes.conf": sites.NODES}
    files["prolog.sh"] = "#!/bin/sh\necho export BY=prolog"
    case = sites.write(site.crossver.folder, files, body="srun sh -c 'echo $(hostname) $BY'")
    run = site.detach(str(case), "--on", "slurm@22.05")
    shutil.rmtree(case.with_name("lab"))
    site.worker(slots=1)
    assert [cell["stdout"] for cell in site.answer("runs", "wait", run)["cells"]] == ["cn01 prolog\n"]
