"""A schedule that follows a branch."""

import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from crossver.app.schedules.scheduler import request_due
from crossver.app.worker.work import Worker
from crossver.config import read_config
from crossver.settings import read_settings
from crossver.store.schema import open_store
from crossver_workers.runner import LocalRunner
from tests.support.histories import line, write_history
from tests.workers.images.cache.test_rebuilds import finish
from tests.workers.images.compiling.programs import home, program

CONFIG = """\
[[source]]
name = "next"
git = "../repo"
ref = "followed"
targets = "greet"
[[schedule]]
name = "n"
cron = "* * * * *"
reproducers = ["../cases/greeting.sh"]
"""


@pytest.mark.real
@pytest.mark.usefixtures("default_images")
def test_each_night_measures_the_branchs_commit_and_only_a_change_is_news(tmp_path):
    greetings = {"first": '"a"', "second": '"a" ""', "third": '"b"'}
    repository = write_history(tmp_path / "repo", line(greetings), lambda name: program(greetings[name]))
    crossver = home(tmp_path, CONFIG)
    crossver.write("greeting.sh", "greet", 'subject = "greet"')
    settings, start = read_settings(crossver.env), datetime.now(UTC) - timedelta(minutes=10)
    config, shown, changes = read_config(settings), [], []

    with closing(open_store(settings.home / "store.db")) as store, closing(LocalRunner(settings.cache)) as runner:
        request_due(store, config.schedules, config.sources, start)
        for night, commit in enumerate(greetings, 1):
            subprocess.run(["git", "-C", repository, "branch", "--force", "followed", commit], check=True)
            assert request_due(store, config.schedules, config.sources, start + timedelta(minutes=2 * night))
            finish(Worker(store, runner))
            shown += [cell["target"].partition(".g")[0] for cell in crossver.json("show", "greeting")["cells"]]
            changes.append([change["cause"] for change in crossver.json("changes")["changes"]])

    assert shown == ["greet@1.0.r1", "greet@1.0.r2", "greet@1.0.r3"]
    assert changes == [[], [], ["new-version"]]
