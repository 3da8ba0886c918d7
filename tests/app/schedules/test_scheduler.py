import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import uuid4

import pytest
from sqlalchemy import update

from crossver.app.queries.changes import news_of
from crossver.app.runs.finish import cancel_run
from crossver.app.runs.request import newest_runs, request_run
from crossver.app.schedules import scheduler
from crossver.domain.events import Trigger
from crossver.domain.plans import Plan
from crossver.domain.schedules import Schedule
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import Source, Subject
from crossver.store import blobs, database, tables
from crossver.store.events import integrity
from crossver.store.reads import records
from crossver.store.work import outbox
from tests.support import samples

SOURCES = samples.offer("gnu@9.1", "gnu@9.7", "slurm@24.11").sources


def at(text):
    return datetime.fromisoformat(f"2027-01-{text}Z")


@pytest.fixture
def nightly(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/one.sh").write_text('# /// crossver\n# tags = ["quick"]\n# ///\nls\n')
    (tmp_path / "site/two.sh").write_text("sinfo\n")
    return Schedule("nightly", "0 2 * * *", reproducers=("site",), folder=tmp_path)


def beat(store, schedule, when):
    return scheduler.request_due(store, [schedule], SOURCES, at(when))


def first_night(store, schedule):
    assert beat(store, schedule, "01T12:00") == []
    [run] = beat(store, schedule, "02T02:00")
    return run


def recorded(store, run):
    with store.read() as tx:
        return records.run(tx, run)


def cells(store, run):
    with store.read() as tx:
        plan = blobs.get(tx, records.run(tx, run).request.plan, Plan)
    return sorted(f"{cell.reproducer} {cell.target}" for cell, _ in plan.cells())


def gaps(store, run):
    return {gap.selector: gap.reason for gap in recorded(store, run).request.gaps}


def test_a_new_schedule_waits_for_its_next_slot_and_fires_once(store, nightly):
    assert beat(store, nightly, "01T02:00:01") == beat(store, nightly, "02T01:59:59.9") == []
    [run] = beat(store, nightly, "02T02:00:00.4")
    found = recorded(store, run)
    assert (found.request.trigger, found.request.schedule, found.request.slot) == (
        "schedule",
        "nightly",
        at("02T02:00"),
    )
    assert abs(found.request.deadline - found.requested_at - timedelta(hours=12)) < timedelta(seconds=1)
    assert cells(store, run) == ["site/one gnu@9.1", "site/one gnu@9.7", "site/two slurm@24.11"]
    cancel_run(store, run, "a test")
    assert beat(store, nightly, "02T02:00:01") == beat(store, nightly, "03T01:00") == []
    assert scheduler.next_due(nightly, at("02T02:00")) == at("03T02:00")


def test_the_time_is_the_databases(store, nightly):
    with store.read() as tx:
        now = database.now(tx)
    scheduler.request_due(store, [nightly], SOURCES, now - timedelta(days=3))
    [run] = scheduler.request_due(store, [nightly], SOURCES)
    assert abs(recorded(store, run).request.slot - now) <= timedelta(days=1)


def test_many_missed_nights_run_once(store, nightly):
    cancel_run(store, first_night(store, nightly), "a test")
    [run] = beat(store, nightly, "20T15:00")
    assert recorded(store, run).request.slot == at("20T02:00")
    cancel_run(store, run, "a test")
    assert beat(store, nightly, "20T15:01") == []


def test_two_beats_that_both_find_a_slot_due_make_one_run(store, nightly, monkeypatch):
    beat(store, nightly, "01T12:00")
    both = threading.Barrier(2, timeout=30)

    def together(*arguments):
        both.wait()
        return request_run(*arguments)

    monkeypatch.setattr(scheduler, "request_run", together)
    with ThreadPoolExecutor(2) as beats:
        one, other = beats.map(lambda when: beat(store, nightly, when), ["02T02:00:00", "02T02:00:01"])
    assert one == other
    assert [(progress.run.id, progress.total) for progress in newest_runs(store, 9)] == [(one[0], 3)]


def test_an_open_run_holds_back_its_own_schedule_only(store, nightly):
    run = first_night(store, nightly)
    assert beat(store, nightly, "03T02:00") == beat(store, nightly, "04T02:00") == []
    assert first_night(store, replace(nightly, name="other")) != run
    cancel_run(store, run, "a test")
    [late] = beat(store, nightly, "04T09:00")
    assert recorded(store, late).request.slot == at("04T02:00")


def test_a_new_timing_does_not_fire_for_the_past_but_other_edits_keep_a_missed_night(store, nightly):
    beat(store, nightly, "01T12:00")
    moved = replace(nightly, cron="0 5 * * *")
    assert beat(store, moved, "02T12:00") == beat(store, moved, "02T12:01") == []
    assert len(beat(store, replace(moved, repeat=2), "03T12:00")) == 1


def test_two_beats_that_disagree_on_the_timing_do_not_lose_the_night(store, nightly):
    moved = replace(nightly, cron="0 5 * * *")
    beat(store, nightly, "01T12:00")
    assert beat(store, moved, "02T02:00:00.2") == []
    assert len(beat(store, nightly, "02T02:00:00.7")) == 1


def test_runs_born_in_another_store_do_not_count(store, nightly):
    run = first_night(store, nightly)
    with store.write() as tx:
        tx.execute(update(tables.head).values(store=uuid4()))
    assert beat(store, nightly, "02T02:01") not in ([], [run])


def test_a_rebuild_does_not_repeat_a_night(store, nightly):
    cancel_run(store, first_night(store, nightly), "a test")
    integrity.rebuild(store)
    assert beat(store, nightly, "02T03:00") == []


def test_nothing_is_written_or_loaded_while_nothing_is_due(store, nightly, monkeypatch):
    beat(store, nightly, "01T12:00")
    monkeypatch.setattr(store, "write", None)
    monkeypatch.setattr(scheduler, "load_valid", None)
    assert beat(store, nightly, "01T12:01") == []


def test_tags_targets_and_repeat_shape_the_run(store, nightly):
    run = first_night(store, replace(nightly, tags=("quick",), targets=(parse_selector("gnu@9.7"),), repeat=2))
    assert (cells(store, run), gaps(store, run)) == (["site/one gnu@9.7"] * 2, {})


def test_a_schedule_can_skip_a_tag(nightly):
    request, missing = scheduler.request_of(replace(nightly, skip_tags=("quick",)))
    assert ([each.id for each in request.reproducers], missing) == (["site/two"], [])


def test_names_are_found_beside_the_file_or_in_the_catalogue_wherever_beat_runs(nightly, tmp_path, monkeypatch):
    (tmp_path / "site/ls-garbage").write_text("true\n")
    monkeypatch.chdir(tmp_path / "site")
    request, missing = scheduler.request_of(replace(nightly, reproducers=("ls-garbage", "site/two.sh")))
    assert ([each.id for each in request.reproducers], missing) == (["catalogue/ls-garbage", "site/two"], [])


def test_a_bad_file_or_name_is_a_gap_and_the_others_run(store, nightly, tmp_path):
    (tmp_path / "site/two.sh").write_text("# /// crossver\n# timout = 1\n# ///\nls\n")
    run = first_night(store, replace(nightly, reproducers=("site", "site/onee.sh")))
    assert cells(store, run) == ["site/one gnu@9.1", "site/one gnu@9.7"]
    found = gaps(store, run)
    assert found["two.sh"] == f'not measured: {tmp_path}/site/two.sh:2: unknown key "timout"; did you mean "timeout"?'
    assert found["site/onee.sh"].endswith('did you mean "site/one.sh"?')


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"reproducers": ("gone",)}, "no file, folder or catalogue entry"),
        ({"tags": ("quik",)}, 'did you mean "quick"?'),
        ({"tags": ("quick",), "targets": (parse_selector("slurm"),)}, "reproducers tests slurm"),
        ({"repeat": 100_000}, "the limit is 200,000"),
    ],
)
def test_a_night_with_nothing_to_run_ends_at_once_and_is_reported(store, nightly, edit, cause):
    schedule = replace(nightly, **edit)
    run = first_night(store, schedule)
    [reason] = gaps(store, run).values()
    assert reason.startswith("not measured: ")
    assert cause in reason
    news = news_of(store, run)
    assert (news.unfinished, news.run.request.trigger) == (True, Trigger.SCHEDULE)
    with store.read() as tx:
        assert outbox.due(tx) == [run]
    assert beat(store, schedule, "02T02:00:01") == []


def test_a_header_with_an_unknown_subject_is_a_gap_with_its_line(nightly, tmp_path):
    (tmp_path / "shell.sh").write_text('# /// crossver\n# subject = "bash"\n# ///\ntrue\n')
    schedule = replace(nightly, reproducers=("shell.sh",))
    [gap] = scheduler.request_of(schedule)[1]
    assert 'shell.sh:2: unknown subject or implementation "bash"' in gap.reason
    assert scheduler.request_of(schedule, [Source("shell", subjects=(Subject("bash", "bash --version"),))])[1] == []


def gaps_of_night(store, schedule, day):
    [run] = beat(store, schedule, f"{day:02}T02:00")
    cancel_run(store, run, "a test")
    return gaps(store, run)


def test_a_file_that_leaves_is_reported_once_even_if_it_was_faulty_first(store, nightly):
    cancel_run(store, first_night(store, nightly), "a test")
    (nightly.folder / "site/one.sh").write_text("# /// crossver\n# timout = 1\n# ///\nls\n")
    assert list(gaps_of_night(store, nightly, 3)) == ["one.sh"]
    (nightly.folder / "site/one.sh").rename(nightly.folder / "one.sh")
    assert "its file has left the schedule" in gaps_of_night(store, nightly, 4)["site/one"]
    assert gaps_of_night(store, nightly, 5) == {}


def test_a_file_that_the_schedule_stops_naming_has_not_left(store, nightly):
    cancel_run(store, first_night(store, nightly), "a test")
    narrowed = replace(nightly, reproducers=("site/two.sh",))
    assert gaps_of_night(store, narrowed, 3) == {}
    (nightly.folder / "site/one.sh").unlink()
    assert gaps_of_night(store, narrowed, 4) == {}
