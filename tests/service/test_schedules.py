"""Schedules and notifications, end to end."""

import re
import signal
from datetime import UTC, datetime, timedelta
from urllib.request import urlopen

import psycopg
import pytest

from crossver.app.schedules.scheduler import request_due
from crossver.config import read_config
from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver.settings import read_settings
from crossver.store.schema import open_store
from tests.service.deployment import PATIENCE, opened
from tests.service.paused_run import PausedRun
from tests.support.commands import Crossver
from tests.support.receivers import Receiver
from tests.support.servers import wait_until

# The clock's next minute is waited for from the start, while the other tests run.
pytestmark = [pytest.mark.real, pytest.mark.usefixtures("two_beats", "one_machine")]

EVERY_MINUTE = "[[schedule]]\nname = 'often'\ncron = '* * * * *'\nreproducers = ['../cases']\n"


@pytest.fixture(scope="module")
def two_beats(tmp_path_factory, postgres):
    """The log is locked, so that both beats find the schedule due before either can request its run."""
    with opened(tmp_path_factory.mktemp("two-beats"), postgres) as site:
        batch = PausedRun(site)
        site.configure(EVERY_MINUTE)
        site.crossver("migrate")
        with psycopg.connect(site.database_url) as lock:
            lock.execute("SELECT 1 FROM head FOR UPDATE")
            yield site, batch, [site.start("beat"), site.start("beat")], lock


@pytest.fixture(scope="module")
def one_machine(tmp_path_factory):
    crossver = Crossver(tmp_path_factory.mktemp("one-machine"))
    crossver.write("sum.sh", "expr 6 + 1", "targets = ['gnu@9.1']\n[[expect]]\nexit_code = 1")
    (crossver.folder / "home").mkdir()
    log = crossver.folder / "log"
    with Receiver() as receiver, log.open("w") as stderr:
        (crossver.folder / "home/crossver.toml").write_text(f"{EVERY_MINUTE}[notify]\nurls = ['{receiver.url}']")
        with crossver.started("serve", "--port", "0", "--schedule", stderr=stderr) as server:
            yield crossver, server, log, receiver


def nightly(site, more=""):
    """Twelve hours from now, so that only `night` makes it due."""
    hour = (datetime.now(UTC).hour + 12) % 24
    site.configure(f"[[schedule]]\nname = 'nightly'\ncron = '0 {hour} * * *'\nreproducers = ['../cases']\n{more}")


def night(site, days_ago):
    schedules = read_config(read_settings(site.crossver.env)).schedules
    open_store(site.database_url).close()
    request_due(site.store, schedules, DEFAULT_SOURCES, datetime.now(UTC) - timedelta(days=days_ago + 1))
    (run,) = request_due(site.store, schedules, DEFAULT_SOURCES, datetime.now(UTC) - timedelta(days=days_ago))
    return run


def test_an_edit_between_two_nights_is_one_change_and_one_notification(site):
    site.crossver.write("steady.sh", "echo same", "targets = ['gnu@9.1']")
    site.crossver.write("edited.sh", "echo before", "targets = ['gnu@9.1']")
    with Receiver() as receiver:
        nightly(site, f"[notify]\nurls = ['{receiver.url}']")
        first = night(site, days_ago=1)
        site.worker()
        site.ending(first)
        site.crossver.write("edited.sh", "echo after", "targets = ['gnu@9.1']")
        # The second night was missed, and is made up for.
        beats = [site.start("beat"), site.start("beat")]
        wait_until(lambda: receiver.messages and not site.rows("SELECT 1 FROM outbox"), PATIENCE, "the message")
        for beat in beats:
            beat.says("beat is running").signal(signal.SIGTERM)
            beat.ends()
            assert Receiver.SECRET not in beat.log

    (digest,) = receiver.messages
    assert "cases/edited" in digest["message"]
    assert "the reproducer was edited" in digest["message"]
    _, second = site.events("RunRequested")
    (change,) = site.crossver.json("changes")["changes"]
    assert (change["reproducer"], change["cause"], change["run"]) == ("cases/edited", "edited", second["run"])
    assert (change["before"]["stdout"], change["after"]["stdout"]) == ("before\n", "after\n")


def test_a_question_goes_ahead_of_the_nightly_backlog(site):
    batch = PausedRun(site, gates=[2, 3], size=20)
    nightly(site)
    night(site, days_ago=0)
    site.worker(slots=1)
    batch.holds(1)
    asking = site.start("ask", "expr 6 + 1", "--on", "gnu@9.1")
    wait_until(lambda: site.events("RunRequested")[1:], PATIENCE, "the question")
    batch.let_through()
    assert "7" in asking.ends()
    assert len(batch.recorded()) == 2


def test_beat_names_a_schedules_gaps_when_it_starts_and_after_an_edit(site):
    site.crossver.write("typo.sh", "ls", "timout = 5")
    nightly(site)
    beat = site.beat()
    assert re.search(r'WARNING schedule nightly: .*typo.sh.*unknown key "timout"', beat.log)
    nightly(site, "tags = ['absent']")
    beat.says('schedule nightly: tag "absent": not measured')


@pytest.mark.parametrize(("command", "broken"), [(["beat"], ""), (["serve", "--port", "0", "--schedule"], "crno = 1")])
def test_a_restart_on_a_broken_configuration_keeps_the_night_and_its_receivers(site, command, broken):
    site.crossver.write("one.sh", "ls", "targets = ['gnu@9.1']")
    with Receiver() as receiver:
        nightly(site, notify := f"[notify]\nurls = ['{receiver.url}']")
        first = site.start(*command).says("beat is running" if command == ["beat"] else "The pages are at")
        first.signal(signal.SIGTERM)
        first.ends()
        site.configure(broken)
        site.write("UPDATE schedules SET since = since - interval '2 days'")
        site.start(*command).says("requested by its schedule").says("the last sound configuration stays in force")
        wait_until(lambda: receiver.messages, PATIENCE, "word of the fault")
        nightly(site, notify)
        wait_until(lambda: receiver.messages[1:], PATIENCE, "word of its end")
    assert [message["title"].split()[-1] for message in receiver.messages] == ["faulty", "mended"]
    assert [request["tickets"] for request in site.events("RunRequested")] == [1]


def test_a_file_that_leaves_its_folder_is_reported_and_marked_until_it_is_back(site, page):
    def marks():
        """Whether the page, the terminal and JSON mark each of the two rows."""
        page.goto(url)
        names, lines = ("goes", "stays"), site.crossver("list").stdout.splitlines()
        rows = site.crossver.json("list")["rows"]
        return [
            ["(file gone)" in page.get_by_role("rowheader", name=name).text_content() for name in names],
            [any(f"cases/{name} (file gone)" in line for line in lines) for name in names],
            [any(each["left_schedule"] for each in row["notices"]) for row in rows],
        ]

    goes, _ = (site.crossver.write(name, "ls", "targets = ['gnu@9.1']") for name in ("goes.sh", "stays.sh"))
    file, elsewhere = site.crossver.folder / goes, site.crossver.folder / "goes.sh"
    with Receiver() as receiver, site.crossver.serving() as url:
        nightly(site, f"[notify]\nurls = ['{receiver.url}']")
        site.worker(slots=1)
        site.answer("runs", "wait", night(site, days_ago=2))
        file.rename(elsewhere)
        site.answer("runs", "wait", night(site, days_ago=1), code=3)
        assert marks() == [[True, False]] * 3

        elsewhere.rename(file)
        site.beat()
        wait_until(lambda: receiver.messages and site.events("RunEnded")[2:], PATIENCE, "the third night")
        assert marks() == [[False, False]] * 3
    (message,) = receiver.messages
    assert "cases/goes: not measured: its file has left the schedule" in message["message"]


def test_a_schedule_fires_by_the_clock_and_two_beats_make_one_run(two_beats):
    site, batch, beats, lock = two_beats
    site.worker()
    site.wait_until_blocked(2)
    site.configure(EVERY_MINUTE.replace("* * * * *", "0 0 29 2 *"))
    for beat in beats:
        beat.says("is next due", times=2)
    lock.rollback()

    batch.stands_midway()
    batch.ends_with_each_cell_once()
    (request,) = site.events("RunRequested")
    assert (request["trigger"], request["schedule"]) == ("schedule", "often")
    assert all(beat.says(f"run={batch.run}").alive for beat in beats)


def test_a_schedule_fires_under_serve_with_no_broker(one_machine):
    crossver, server, log, receiver = one_machine
    wait_until(lambda: receiver.messages, PATIENCE, "a digest of the failed expectation")
    assert "cases/sum" in receiver.messages[0]["message"]
    with urlopen(re.search(r"http://127\S+", log.read_text())[0] + "healthz") as response:
        assert response.status == 200
    server.terminate()
    assert server.wait(PATIENCE) == 0, log.read_text()
    assert "Traceback" not in log.read_text()

    first = crossver.json("runs", "list")["runs"][-1]
    assert (first["schedule"], first["state"], first["done"]) == ("often", "finished", 1)
