"""Rebuilding and collecting, beside runs, under `kill -9`, and on a full disk."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from crossver.app.queries import show
from crossver.app.runs.request import RunOptions, is_open, newest_runs, request_run
from crossver.app.schedules.scheduler import request_due
from crossver.app.targets.backfill import backfill_after_schedule
from crossver.app.targets.images import shared_offer
from crossver.app.worker.work import Worker
from crossver.config import read_config, sources_of
from crossver.domain.plans import Request
from crossver.domain.targets.selectors import parse_selector
from crossver.store.reads import records
from crossver.store.schema import open_store
from crossver_workers.runner import LocalRunner
from tests.support import samples
from tests.support.servers import wait_until
from tests.workers.images.archives import busybox_image
from tests.workers.images.rolling import NEW, NO_DEFAULTS, OLD, Rolling

pytestmark = pytest.mark.real

VERSION = "ls --help 2>&1 | grep -o ' v1[.0-9]*'"
PROJECT = Path(__file__).parents[4]


@pytest.fixture
def rolling(tmp_path, default_images):
    rolling = Rolling(tmp_path, default_images)
    yield rolling
    # An ordinary user's pytest could not delete what the range owns.
    if os.geteuid():
        rolling.config.write_text(NO_DEFAULTS)
        rolling.home("last")("targets", "gc", "--grace", "0")


@pytest.fixture
def own_store(rolling):
    with closing(open_store(rolling.settings.home / "store.db")) as store:
        yield store


@pytest.fixture
def worker(rolling, own_store):
    """Makes one with nothing in memory, as a process that has just started."""
    with ExitStack() as runners:
        yield lambda: Worker(own_store, runners.enter_context(closing(LocalRunner(rolling.cache))))


def finish(worker):
    while worker.work():
        pass


def asked(crossver):
    return [(cell["target"], cell["stdout"]) for cell in crossver.json("ask", VERSION)["cells"]]


def left_to_workers(rolling, store, *on, repeat=1):
    request = Request([samples.reproducer(VERSION)], list(map(parse_selector, on)), repeat=repeat)
    return request_run(store, request, shared_offer(store, sources_of(rolling.settings)), RunOptions(shared=True))


def outcomes(store, run):
    with store.read() as tx:
        return [record.event for record in records.of_run(tx, run)]


def test_after_kill_9_at_each_step_the_old_generation_serves_and_the_next_build_cleans_up(rolling):
    rolling.crossver("targets", "build")
    rolling.hold("trixie")
    [source], steps = sources_of(rolling.settings), []

    def killed(step, delay):
        argv = [sys.executable, "-m", "tests.workers.images.rolling", str(step), str(delay)]
        return subprocess.run(argv, env=rolling.crossver.env, cwd=PROJECT, stdout=subprocess.PIPE, text=True)

    def serving():
        with closing(LocalRunner(rolling.cache)) as runner:
            [target] = runner.find(source).targets
            return str(target), runner.measure(source, target, samples.reproducer(VERSION), {}, threading.Event())[
                0
            ].stdout

    for step in count():
        done = killed(step, 0)
        assert (done.returncode, serving()) == (-signal.SIGKILL, (OLD, b" v1.35.0\n"))
        steps.append(done.stdout.splitlines()[-1])
        if steps[-1] == "publishing":
            break
    assert len(set(steps)) >= 5
    assert rolling.kept() == ["1", "staging"]
    # And within the steps, where the build may win the race.
    for step in range(len(steps)):
        killed(step, 0.01)
        assert serving() in [(OLD, b" v1.35.0\n"), (NEW, b" v1.37.0\n")]
    rolling.crossver("targets", "build", "--refresh")
    assert serving() == (NEW, b" v1.37.0\n")
    assert "staging" not in rolling.kept()


def test_a_build_that_fills_the_disk_says_so_and_leaves_the_old_generation_and_the_room(rolling):
    script = """
        mount -t tmpfs -o size=40m tmpfs "$CROSSVER_CACHE"
        "$0" targets build >/dev/null
        room=$(df --output=avail -k "$CROSSVER_CACHE" | tail -1)
        for left in 0 16 2000 5000; do
            head -c $(((room - left) * 1024)) /dev/zero >"$CROSSVER_CACHE/filler" || :
            "$0" targets build --refresh >/dev/null || echo "exit $?"
            "$0" ask 'ls -d /' --format json | grep -c '"status": "completed"'
            rm "$CROSSVER_CACHE/filler"
        done
        echo "$CROSSVER_CACHE"/*/*/*/
        "$0" targets build --refresh >/dev/null
    """
    rolling.cache.mkdir()
    argv = ["unshare", "--mount", "sh", "-ec", script, rolling.crossver.program]
    done = subprocess.run(argv, env=rolling.crossver.env, capture_output=True, text=True)
    *tries, left = done.stdout.splitlines()
    assert (done.returncode, tries) == (0, ["exit 3", "1"] * 4), done.stderr
    assert [Path(folder).name for folder in left.split()] == ["1"]
    assert done.stderr.count("CROSSVER_CACHE") == 4, done.stderr
    assert "Traceback" not in done.stderr


def test_a_commands_run_keeps_its_generation_through_a_rebuild_and_a_collection(rolling, own_store):
    crossver, other = rolling.crossver, rolling.home("other")
    path = crossver.write("slow.sh", f"sleep 0.3; {VERSION}")
    with crossver.started("run", path, "--repeat", "8", "--jobs", "1") as running:
        run = wait_until(lambda: newest_runs(own_store, 1), 120, "the run")[0].run.id
        wait_until(lambda: outcomes(own_store, run), 120, "an outcome")
        running.send_signal(signal.SIGSTOP)
        rolling.hold("trixie")
        assert NEW in other("targets", "build", "--refresh").stdout
        assert other("targets", "gc", "--grace", "0").stdout.endswith("/1: in use\n")
        assert len(outcomes(own_store, run)) < 8
        running.send_signal(signal.SIGCONT)
        assert running.wait() == 0
    seen = outcomes(own_store, run)
    assert (len(seen), len({(each.image, each.behaviour) for each in seen})) == (8, 1)
    assert other("targets", "gc", "--grace", "0").stdout.startswith("removed ")
    assert (rolling.kept(), asked(crossver)) == (["2"], [(NEW, " v1.37.0\n")])


def test_a_workers_run_keeps_its_generation_in_every_process_until_it_ends(rolling, own_store, worker):
    run = left_to_workers(rolling, own_store, repeat=3)
    assert worker().work()
    rolling.hold("trixie")
    rolling.crossver("targets", "build", "--refresh", "--no-backfill")
    for home in (rolling.crossver, rolling.home("other")):
        assert home("targets", "gc", "--grace", "0").stdout.endswith("/1: in use\n")
    finish(worker())
    seen = outcomes(own_store, run)
    assert [(str(each.cell.target), each.image) for each in seen] == [(OLD, seen[0].image)] * 3
    rolling.crossver("targets", "gc", "--grace", "0")
    assert rolling.kept() == ["2"]


def test_a_source_that_declares_no_series_is_measured_only_if_it_fits(rolling, own_store, worker):
    run = left_to_workers(rolling, own_store, "busybox@1.36")
    finish(worker())
    answer = show.answer_of_run(own_store, run)
    assert not is_open(own_store, run)
    assert (list(answer.results), [gap.selector for gap in answer.gaps]) == ([], ["busybox@1.36"])


def test_a_night_refreshes_its_images_and_the_old_version_is_retired(rolling, own_store, worker):
    crossver = rolling.crossver
    crossver("run", crossver.write("kept.sh", "echo kept"), nightly := crossver.write("nightly.sh", VERSION))
    rolling.declare(
        f"[[schedule]]\nname = 'n'\ncron = '* * * * *'\nreproducers = ['first/{nightly}']\nrefresh = true\n"
    )
    config = read_config(rolling.settings)
    request_due(own_store, config.schedules, config.sources, datetime.now(UTC) - timedelta(minutes=2))
    rolling.hold("trixie")
    [night] = request_due(own_store, config.schedules, config.sources)
    finish(worker())
    assert {str(each.cell.target) for each in outcomes(own_store, night)} == {NEW}
    assert rolling.kept() == ["2"]
    assert [change["cause"] for change in crossver.json("changes")["changes"]] == ["new-version"]

    assert backfill_after_schedule(own_store, night, config.sources)
    assert backfill_after_schedule(own_store, night, config.sources) is None
    finish(worker())
    assert [cell["target"] for cell in crossver.json("show", "kept")["cells"]] == [OLD, NEW]
    listed = crossver.json("targets", "list")["targets"]
    assert [(each["target"], each["retired"]) for each in listed] == [(OLD, True), (NEW, False)]
    assert asked(crossver) == [(NEW, " v1.37.0\n")]


def test_a_build_that_fails_its_smoke_test_is_not_published_and_the_night_runs_on_the_old(rolling, own_store, worker):
    rolling.crossver("targets", "build")
    (rolling.root / "bin/ls").unlink()
    (rolling.root / "lib/libc.so.6").write_text("damaged")
    assert "cannot build rolling" in rolling.crossver("targets", "build", "--refresh", code=3).stderr
    request, terms = Request([samples.reproducer(VERSION)]), RunOptions(shared=True, fresh_since=datetime.now(UTC))
    run = request_run(own_store, request, shared_offer(own_store, sources_of(rolling.settings)), terms)
    finish(worker())
    assert [(str(each.cell.target), each.status) for each in outcomes(own_store, run)] == [(OLD, "completed")]
    assert rolling.kept() == ["1"]


def test_gc_has_a_grace_period_and_a_dry_run_and_leaves_what_it_did_not_make(rolling):
    crossver = rolling.crossver
    crossver("targets", "build")
    crossver("targets", "build", "--refresh")
    [recipe_folder] = rolling.cache.glob("*/rolling-*")
    theirs = [
        recipe_folder / "7/notes",
        recipe_folder.parent / "mine-0123456789ab/1/image.json",
        rolling.folder / "linked/1/image.json",
    ]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_bytes((recipe_folder / "1/image.json").read_bytes())
    (rolling.folder / "linked/made-by-crossver").touch()
    (recipe_folder.parent / "link").symlink_to(rolling.folder / "linked")
    (recipe_folder / "8").symlink_to(theirs[2].parent)

    assert f"kept {recipe_folder}/1: within the grace period\n" in crossver("targets", "gc").stdout
    assert f"would remove {recipe_folder}/1\n" in crossver("targets", "gc", "--grace", "0", "--dry-run").stdout
    assert rolling.kept() == ["1", "2", "7", "8"]
    crossver("targets", "gc", "--grace", "0")
    assert rolling.kept() == ["2", "7", "8"]
    rolling.config.write_text(NO_DEFAULTS)
    crossver("targets", "gc", "--grace", "0")
    assert rolling.kept() == ["7", "8"]
    assert all(path.exists() for path in theirs)
    assert "not a length of time" in crossver("targets", "gc", "--grace", "soon", code=2).stderr


def test_one_command_adds_a_second_build_of_a_version_and_fills_it_back(rolling, default_images):
    crossver = rolling.crossver
    crossver("run", crossver.write("kept.sh", VERSION), crossver.write("gnu.sh", "ls", "targets = 'gnu'"), code=3)
    busybox_image(crossver.folder / "tiny.tar", default_images)
    added = crossver("targets", "add", "tiny", "--image", "oci-archive:tiny.tar")
    assert "back-filling 1 kept reproducer" in added.stderr
    assert rolling.config.read_text().endswith(f'{crossver.folder}/tiny.tar"\ntargets = ["{OLD}"]\n')
    assert [(cell["source"], cell["stdout"]) for cell in crossver.json("show", "kept")["cells"]] == [
        ("rolling", " v1.35.0\n"),
        ("tiny", " v1.35.0\n"),
    ]
    (crossver.folder / "tiny.tar").unlink()
    assert crossver.json("ask", "true", "--on", "busybox+tiny")["cells"][0]["exit_code"] == 0
    assert [folder.name for folder in rolling.cache.glob("*/tiny-*/[0-9]*")] == ["1"]


def test_a_source_that_cannot_be_built_is_not_declared(rolling):
    before = rolling.config.read_text()
    (rolling.crossver.folder / "cut.tar").write_text("no image")
    failed = rolling.crossver("targets", "add", "cut", "--image", "oci-archive:cut.tar", code=3)
    assert ("cannot build cut" in failed.stderr, rolling.config.read_text()) == (True, before)


def test_a_reproducers_packages_are_in_a_layer_that_no_other_sees(crossver):
    def ran(packages, *more, code=0):
        path = crossver.write("tree.sh", "command -v tree", f"packages = {packages}")
        return crossver("run", path, "--on", "busybox@1.35", "--on", "gnu@9.1", *more, code=code).stdout

    for packages, expected in ((["tree"], "/usr/bin/tree\n"), ([], "")):
        assert [cell["stdout"] for cell in json.loads(ran(packages, "--format", "json"))["cells"]] == [expected] * 2
    assert "cannot add no-such-package-at-all to bookworm" in ran(["no-such-package-at-all"], code=3)
