import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import permutations
from uuid import UUID

import pytest

from crossver.app.admin import keeping, notes, retractions
from crossver.app.admin.health import Monitor
from crossver.app.queries import changes, show
from crossver.app.runs import finish, request
from crossver.app.targets import images
from crossver.app.worker import reconcile
from crossver.domain.errors import InputError
from crossver.domain.events import RunState, Trigger
from crossver.store.bundles.exporting import export_bundle
from crossver.store.bundles.importing import import_bundle
from crossver.store.events import integrity, log
from crossver.store.reads import counts, records
from crossver.store.work import schedules
from crossver.web.app import create_app
from tests.store.bundles.forging import answers, edited, is_event, lines_of, sealed, send
from tests.support import samples
from tests.support.samples import prints

GNU = "gnu@9.1"


def shown(store, name="one", **options):
    return [result.behaviour.stdout for result in show.show(store, name, **options).results]


def outcome(store):
    return next(show.show(store, "one").results).record


def retimed(store, path, move):
    export_bundle(store, path)
    return sealed(path, [edited(x, occurred_at=move(x.occurred_at)) if is_event(x) else x for x in lines_of(path)])


def copy_of(store, sites, name):
    store.close()
    shutil.copy(store.file, store.file.with_name(f"{name}.db"))
    return sites(name)


def test_the_newest_answers_whichever_came_last(store, sites, tmp_path):
    other = sites("other")
    samples.run(other, {GNU: prints("old")})
    then = outcome(other).occurred_at
    samples.run(store, {GNU: prints("new")})
    send(other, store, tmp_path)
    assert (shown(store), shown(store, as_of=then)) == (["new"], ["old"])


def test_sites_that_swap_bundles_agree_and_then_have_nothing_to_swap(store, sites, tmp_path):
    other = sites("other")
    samples.run(store, {GNU: prints("ours"), "gnu@9.7": prints("a")})
    samples.run(other, {GNU: prints("theirs"), "uutils@0.12.0": prints("b")})
    send(store, other, tmp_path)
    retractions.retract(other, outcome(other).id, "wrong")
    notes.add_note(other, outcome(other).id, "right")
    assert send(other, store, tmp_path).known
    assert send(store, other, tmp_path).new == 0
    assert shown(store) == ["ours", "a", "b"]
    assert answers(store) == answers(other)


def test_events_of_the_same_instant_give_one_answer_in_any_order(sites, tmp_path):
    instant, bundles = datetime(2020, 1, 1, tzinfo=UTC), []
    for name in "abc":
        samples.run(site := sites(name), {GNU: prints(name)}, of=samples.reproducer(f"ls {name}"))
        bundles.append(retimed(site, tmp_path / name, lambda _: instant))
    pools = []
    for number, order in enumerate(permutations(bundles)):
        pools.append(sites(f"pool-{number}"))
        for bundle in order:
            import_bundle(pools[-1], bundle)
    assert all(answers(pool) == answers(pools[0]) for pool in pools[1:])
    first = outcome(pools[0])
    retractions.retract(pools[0], first.id, "only this one")
    assert outcome(pools[0]).id != first.id


def test_a_clock_that_is_ahead_does_not_stamp_what_happens_here(store, sites, tmp_path):
    samples.run(other := sites("other"), {GNU: prints("theirs")})
    merged = import_bundle(store, retimed(other, tmp_path / "ahead", lambda when: when + timedelta(hours=5)))
    samples.run(store, {"gnu@9.7": prints("ours")})
    theirs, ours = (result.record.occurred_at for result in show.show(store, "one").results)
    assert ours < theirs - timedelta(hours=4)
    with store.read() as tx:
        assert log.last_event_time(tx) == merged.ahead


def test_an_imported_night_is_not_this_sites_to_end_tell_or_count(store, sites, tmp_path):
    other, slot = sites("other"), datetime.now(UTC)
    night = request.RunOptions(Trigger.SCHEDULE, True, schedule="nightly", slot=slot)
    samples.run(other, {GNU: prints("a")})
    samples.run(other, {GNU: prints("b")}, run_options=night)
    late = samples.request(other, GNU, run_options=replace(night, run="late", deadline=timedelta(hours=-1)))
    with store.write() as tx:
        schedules.record_start(tx, "nightly", schedules.ScheduleStart("", since := slot - timedelta(days=3)))
    send(other, store, tmp_path)

    reconcile.end_lost_runs(store)
    with pytest.raises(InputError, match="was imported"):
        finish.cancel_run(store, late, "a test")
    with pytest.raises(InputError, match="was imported"):
        request.retry_run(store, late, request.RunOptions())
    with store.read() as tx:
        assert records.run(tx, late).state is RunState.RUNNING
        assert counts.last_complete_runs(tx) == {"nightly": since}
        assert not any(
            ask(tx, "nightly") for ask in (schedules.last_slot, schedules.last_ended_run, schedules.has_open_run)
        )
    vitals = Monitor(store, None).health()
    assert (vitals.undelivered, sum(vitals.outcomes.values())) == (0, 0)

    reconcile.end_lost_runs(other)
    send(other, store, tmp_path)
    assert answers(store) == answers(other)


def test_a_cell_is_compared_with_this_sites_last_outcome_or_else_an_imported_one(store, sites, tmp_path):
    samples.run(store, {GNU: prints("ours")})
    samples.run(other := sites("other"), {GNU: prints("theirs"), "gnu@9.7": prints("theirs")})
    send(other, store, tmp_path)
    [change] = changes.changes_of(store, samples.run(store, {GNU: prints("ours"), "gnu@9.7": prints("ours")}))
    assert (change.targets, change.before.stdout) == ([samples.target("gnu@9.7")], "theirs")


def test_another_sites_images_say_nothing_of_what_this_one_offers(store, sites, tmp_path):
    ours, theirs, other = samples.offer("gnu@9.1+site"), samples.offer("gnu@9.7+site"), sites("other")
    images.record_offer(store, ours)
    images.record_offer(other, theirs)
    send(other, store, tmp_path)
    assert not images.recorded_listing(store).retired
    assert images.shared_offer(store, ours.sources).built == ours.built
    assert list(images.full_listing(store, ours, []).images) == ours.built

    images.record_offer(store, theirs)
    assert images.shared_offer(store, theirs.sources).built == theirs.built
    assert images.recorded_listing(store).retired == set(ours.built)


def test_of_two_scripts_with_one_id_the_newer_stands_and_the_import_says_so(store, sites, tmp_path):
    samples.run(store, {GNU: prints("ours")})
    samples.run(other := sites("other"), {"gnu@9.7": prints("theirs")}, of=samples.reproducer("ls -l"))
    assert send(other, store, tmp_path).redefined == ["sample/one"]
    assert [result.stale for result in show.show(store, "one").results] == [True, False]
    assert not changes.changes_of(store, samples.run(store, {GNU: prints("ours")}))
    assert [result.stale for result in show.show(store, "one").results] == [False, True]


def test_a_one_off_stays_kept_when_another_site_asks_it(store, sites, tmp_path):
    samples.run(store, {GNU: prints("a")}, kept=False)
    keeping.keep(store, "one")
    samples.run(other := sites("other"), {GNU: prints("a")}, kept=False)
    send(other, store, tmp_path)
    assert keeping.one_off(store, "sample/one").kept


def test_copies_of_one_store_that_went_their_own_ways_merge(sites, tmp_path):
    first = sites("first")
    samples.run(first, {GNU: prints("a")})
    run = samples.request(first, GNU)
    second = copy_of(first, sites, "second")
    finish.cancel_run(second, run, "its command died")
    with pytest.raises(InputError, match="still open here"):
        send(second, first, tmp_path)

    samples.record(first, samples.claim(first, run), prints("a"))
    night = request.RunOptions(run="same-slot")
    for copy, text in ((first, "b"), (second, "c")):
        notes.add_note(copy, outcome(copy).id, text)
        samples.run(copy, {GNU: [prints(text), prints("d")]}, run_options=night, repeat=2)
    assert send(first, second, tmp_path).new
    assert send(second, first, tmp_path).new
    assert answers(first) == answers(second)
    assert integrity.verify(first) == integrity.verify(second)
    assert integrity.verify(first).faults == []
    notes.add_note(first, outcome(first).id, "and goes on")


def test_an_outcome_says_where_it_came_from(sites, tmp_path):
    store, other = sites("store"), sites("other")
    samples.run(other, {GNU: prints("a")})
    send(other, store, tmp_path)
    with other.read() as tx:
        origin = log.store_id(tx)
    said = [create_app(each).test_client().get(f"/outcomes/{outcome(other).id}").text for each in (store, other)]
    assert [f"Imported from the store {origin}" in page for page in said] == [True, False]
    assert UUID(answers(store)["reproducers/sample/one"]["cells"][0]["origin"]) == origin
