"""Runs whose command measured them itself, and could not end them."""

import json
import re
import signal

import pytest

from tests.service.deployment import PATIENCE
from tests.service.paused_run import PausedRun
from tests.support.commands import Crossver

pytestmark = pytest.mark.real

TOKEN = "a-token-that-is-long-enough-for-a-server"


def printed(answer):
    return sorted(cell["stdout"] for cell in answer["cells"])


def test_a_killed_run_is_said_to_be_abandoned_everywhere_and_its_rest_is_measured(site, page):
    alone = Crossver(site.crossver.folder, CROSSVER_DATABASE_URL=site.database_url, CROSSVER_TOKEN=TOKEN)
    batch = PausedRun(site, gates=[2], size=3)
    command = site.start("run", batch.file, "-j", "1", CROSSVER_BROKER_URL="")
    batch.holds(1)
    assert "has not ended" in alone("runs", "retry", batch.run, code=2).stderr
    command.signal(signal.SIGKILL)
    batch.holds(0)

    advice = f'"crossver runs retry {batch.run}" measures the rest'
    with alone.serving() as url:
        remote = site.start("runs", "wait", batch.run, CROSSVER_URL=url, CROSSVER_BROKER_URL="")
        waited = alone("runs", "wait", batch.run, "--format", "json", code=3, timeout=PATIENCE)
        assert "nothing is measuring this run" in waited.stderr
        assert printed(json.loads(waited.stdout)) == ["1\n"]
        remote.says(advice).ends(3)
        assert re.search(rf"{batch.run} .* abandoned +1 of 3", alone("runs", "list").stdout)
        assert [run["abandoned"] for run in alone.json("runs", "list")["runs"]] == [True]
        page.goto(f"{url}runs/{batch.run}")
        assert page.get_by_role("status").first.inner_text() == "Abandoned: 1 of 3 measurements done."
        assert advice in page.inner_text("main")
        assert "waiting" not in page.inner_text("main")

    retrying = site.start("runs", "retry", batch.run, "--format", "json", CROSSVER_BROKER_URL="")
    batch.holds(1)
    batch.let_through()
    assert printed(json.loads(retrying.ends())) == ["2\n", "3\n"]
    assert site.ending(batch.run)["state"] == "cancelled"
