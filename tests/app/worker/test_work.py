import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import reduce

import pytest

from crossver.app.queries import show
from crossver.app.runs.request import RunOptions, is_open, progress_of, request_run
from crossver.app.targets.images import Offer, build_for
from crossver.app.worker import batching
from crossver.app.worker.batching import MAX_BATCH_SIZE, BatchSizer
from crossver.app.worker.work import ATTEMPTS, Worker
from crossver.domain.events import Trigger
from crossver.domain.outcomes.observations import Observation
from crossver.domain.plans import Request
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import DEFAULT_SOURCES, Image, Source
from crossver.domain.targets.versions import Version
from crossver.settings import read_settings
from crossver.store import blobs
from crossver.store.work import ticket_groups
from crossver_workers.dispatch.threads import measure_run
from crossver_workers.runner import LocalRunner
from tests.support import samples
from tests.support.servers import wait_until

pytestmark = pytest.mark.real

BOOKWORM = DEFAULT_SOURCES[1]


@pytest.fixture
def runner():
    with closing(LocalRunner(read_settings().cache)) as runner:
        yield runner


def requested(store, runner, text, on, sources=(BOOKWORM,)):
    request = Request([samples.reproducer(text)], [parse_selector(on)])
    return request_run(store, request, build_for(request.all_targets, runner, sources, print, threading.Event()))


def worked(store, runner, run):
    measure_run(store, Worker(store, runner), run, 2, threading.Event(), lambda: None)
    return show.answer_of_run(store, run)


def test_an_outcome_keeps_its_raw_observation_and_its_provenance(store, runner):
    [result] = worked(store, runner, requested(store, runner, "ls --garbage", "busybox")).results
    event = result.record.event
    with store.read() as tx:
        assert b"BusyBox v1.35.0" in blobs.get(tx, event.observation, Observation).stderr
    assert "1.35.0" not in result.behaviour.stderr
    assert event.image == runner.find(BOOKWORM).digest
    assert event.host.sandbox.startswith("bubblewrap")


def test_a_source_that_cannot_be_built_is_a_gap_and_the_others_answer(store, tmp_path, runner):
    broken = Source("broken", series={"gnu": "9.3"}, rootfs=str(tmp_path / "no-such-root"))
    answer = worked(store, runner, requested(store, runner, "ls", "gnu", (BOOKWORM, broken)))
    assert [str(result.target) for result in answer.results] == ["gnu@9.1"]
    [gap] = answer.gaps
    assert gap.selector == "gnu@9.3"
    assert "no-such-root" in gap.reason


def test_our_own_fault_is_tried_again_and_ends_as_an_error_with_its_cause(store, runner, monkeypatch):
    run = requested(store, runner, "ls", "gnu")
    attempts = []

    def fail(*arguments):
        attempts.append(arguments)
        raise OSError("out of luck")

    monkeypatch.setattr(runner, "measure", fail)
    [result] = worked(store, runner, run).results
    assert [may_share_boot for *_, may_share_boot in attempts] == [True] + [False] * (ATTEMPTS - 1)
    assert (result.record.event.status, result.behaviour) == ("error", None)
    assert "out of luck" in result.record.event.cause


def test_a_cell_that_outlives_all_its_workers_ends_as_an_error(store, runner):
    run = requested(store, runner, "ls", "gnu")
    for _ in range(ATTEMPTS):
        samples.claim(store, run, seconds=-1)
    [result] = worked(store, runner, run).results
    assert "its worker died" in result.record.event.cause


def rows(count, body):
    return f"# /// crossver\n# params.N = {[str(number) for number in range(count)]}\n# ///\n{body}"


@pytest.fixture
def in_batches_of_four(monkeypatch):
    """However busy this machine is."""
    monkeypatch.setattr(BatchSizer, "batch_of", lambda *_: 4)


def test_a_batch_that_is_stopped_records_what_ended_well_before_and_hands_back_the_rest(
    store, runner, in_batches_of_four, monkeypatch
):
    script = rows(4, 'echo "$N"; [ "$N" != 1 ] || sleep 1')
    run, worker, measure = requested(store, runner, script, "gnu"), Worker(store, runner), runner.measure
    monkeypatch.setattr(batching, "BATCH_SECONDS", 600)

    def stop_at_the_third(source, target, reproducer, params, *rest):
        if params["N"] == "2":
            worker.stop()
        return measure(source, target, reproducer, params, *rest)

    monkeypatch.setattr(runner, "measure", stop_at_the_third)
    assert worker.work(run)
    assert [result.behaviour.stdout for result in show.answer_of_run(store, run).results] == ["0\n"]
    assert [(t.number, t.attempt) for t in iter(lambda: samples.claim(store, run), None)] == [(2, 1), (3, 1), (4, 1)]


def test_a_script_that_dies_of_sigterm_while_its_worker_goes_on_is_an_outcome(store, runner):
    [result] = worked(store, runner, requested(store, runner, "kill -TERM $$", "gnu")).results
    assert result.behaviour.exit_code == 143


def test_a_cell_that_hangs_holds_up_no_other_of_its_batch(store, runner, in_batches_of_four):
    run, hung = requested(store, runner, rows(4, '[ "$N" != 1 ] || sleep 600'), "gnu"), Worker(store, runner)
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(hung.work, run)
            wait_until(lambda: progress_of(store, run) == (1, 4))
            free = [(t.number, t.attempt) for t in iter(lambda: samples.claim(store, run), None)]
        finally:
            hung.stop()
    assert free[-2:] == [(3, 1), (4, 1)]


def test_only_a_long_streak_of_quick_cells_makes_a_batch():
    def after(times):
        return reduce(lambda so_far, seconds: so_far.after("one", seconds), times, BatchSizer())

    assert [after([0.01] * count).batch_of("one") for count in (0, 15, 16, 80, 9000)] == [1, 1, 2, 10, MAX_BATCH_SIZE]
    assert after([0.25] * 900).batch_of("one") == 4
    assert after([0.01] * 900).batch_of("another") == after([*[0.01] * 900, 3]).batch_of("one") == 1


def left_to_workers(store, *on, **options):
    """The record says that bookworm holds a GNU that it does not."""
    believed = Image("believed", "bookworm", "amd64", (Target("gnu", Version("9.0"), "bookworm"),), {})
    request = Request([samples.reproducer("ls")], list(map(parse_selector, on)))
    return request_run(store, request, Offer([BOOKWORM], {"bookworm": believed}), RunOptions(shared=True, **options))


def test_the_first_worker_says_which_version_a_source_holds(store, runner):
    run = left_to_workers(store, "gnu")
    assert Worker(store, runner).work()
    assert [str(result.target) for result in show.answer_of_run(store, run).results] == ["gnu@9.1"]


def test_a_worker_whose_image_has_another_version_than_was_asked_for_leaves_the_cell(store, runner):
    run, worker = left_to_workers(store, "gnu@9.0"), Worker(store, runner)
    assert [worker.work(), worker.work(), is_open(store, run)] == [True, False, True]
    with store.read() as tx:
        assert ticket_groups.ticket_groups(tx)[0].refusals[worker.name].reason == "its image of bookworm holds gnu@9.1"
    assert samples.claim(store, None).attempt == 1


def test_a_night_that_refreshes_does_not_wait_for_a_version_that_its_source_has_left(store, runner):
    run = left_to_workers(store, "gnu@9.0", fresh_since=datetime(2000, 1, 1, tzinfo=UTC))
    assert Worker(store, runner).work()
    assert not is_open(store, run)
    assert list(show.answer_of_run(store, run).results) == []


@pytest.mark.parametrize(("repeat", "expected"), [(1, [True, True, False, False]), (2, [False] * 4)])
def test_only_a_cell_that_is_measured_once_may_share_a_boot(store, runner, monkeypatch, repeat, expected):
    asked, measure = [], runner.measure
    monkeypatch.setattr(runner, "measure", lambda *arguments: asked.append(arguments[-1]) or measure(*arguments))
    on = [parse_selector("gnu"), parse_selector("busybox")]
    request = Request([samples.reproducer("ls --garbage")], on, repeat=repeat)
    offer = build_for(request.all_targets, runner, (BOOKWORM,), print, threading.Event())
    worked(store, runner, request_run(store, request, offer, RunOptions(Trigger.ONE_OFF)))
    assert asked == expected
