"""A rehearsal through a broker, and on a schedule."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from crossver.app.schedules.notifications import deliver_due
from crossver.app.schedules.scheduler import request_due
from crossver.config import read_config
from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver.settings import read_settings
from tests.support.receivers import Receiver

pytestmark = pytest.mark.real

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/site"
SMALL = "ClusterName=small\nSlurmctldHost=head\nNodeName=n1\nPartitionName=work Nodes=n1 Default=YES\n"


def test_workers_carry_jobs_across_an_upgrade_and_find_the_job_that_it_breaks(site):
    folder = shutil.copytree(EXAMPLE, site.crossver.folder / "lab")
    (folder / "old.sbatch").write_text("#!/bin/sh\r\n#SBATCH --time=1\r\nsrun -V | grep 20.11\r\n")
    site.worker(slots=4)
    jobs = "--job", "lab/jobs/threads.sbatch", "--job", "lab/old.sbatch"
    report = site.answer("rehearse", "lab", "--from", "slurm@20.11", "--to", "slurm@22.05", *jobs, code=1)

    whole = {"restart": True, "nodes": True, "queue": True, "history": True}
    assert [(step["step"], step["ok"], step["checks"]) for step in report["steps"]] == [
        *((name, True, whole) for name in ("accounting", "controller", "nodes")),
        ("clients", True, whole | {"jobs": True}),
    ]
    assert [(cell["job"], cell["stage"], cell["exit_code"]) for cell in report["cells"]] == [
        *(("threads.sbatch", stage, 0) for stage in ("before", "midway", "after")),
        *(("old.sbatch", stage, code) for stage, code in (("before", 0), ("midway", 0), ("after", 1))),
    ]
    assert [each["text"] for each in report["blockers"]] == [
        "old.sbatch works before, but fails with exit 1 after the upgrade"
    ]
    assert report["untried"] == []


def test_receivers_hear_when_an_edit_breaks_the_upgrade_and_not_when_nothing_is_new(site):
    conf = site.crossver.folder / "small/slurm.conf"
    conf.parent.mkdir()
    conf.with_name("epilog.sh").write_text("#!/bin/sh\n/usr/sbin/slurmd -V | /bin/grep 20.11\n")
    rehearse = "rehearse = { site = '../small', from = 'slurm@20.11', to = 'slurm@22.05' }"
    site.crossver("migrate")
    site.worker(slots=4)
    with Receiver() as receiver:
        site.configure(f"[[schedule]]\nname = 'next'\ncron = '@daily'\n{rehearse}\n[notify]\nurls = ['{receiver.url}']")
        config = read_config(read_settings(site.crossver.env))
        start = datetime.now(UTC) - timedelta(days=5)
        request_due(site.store, config.schedules, DEFAULT_SOURCES, start)

        def night(number, more, code):
            conf.write_text(SMALL + more)
            receiver.messages.clear()
            [run] = request_due(site.store, config.schedules, DEFAULT_SOURCES, start + timedelta(days=number))
            site.start("runs", "wait", run).ends(3 if "{{" in more else 0)
            deliver_due(site.store, config.notify)
            assert site.rows("SELECT 1 FROM outbox") == []
            if code is not None:
                site.crossver("rehearse", "--report", run, code=code)
            return [(each["title"], each["message"]) for each in receiver.messages]

        assert night(1, "", 0) == []
        [(title, body)] = night(2, "Epilog=/etc/slurm/epilog.sh\n", 1)
        assert title == "crossver next: 1 new blocker"
        assert "The upgraded cluster fails: a node is drained" in body
        assert "Epilog error" in body
        [(title, body)] = night(3, "Epilog={{ epilog }}\n", None)
        assert (title, "template" in body) == ("crossver next: did not finish", True)
        [(title, _)] = night(4, "", 0)
        assert title == "crossver next: no blocker is left"
    assert site.crossver.json("changes")["changes"] == []
