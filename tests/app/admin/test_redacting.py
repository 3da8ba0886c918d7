import sqlite3
from contextlib import closing
from datetime import timedelta
from uuid import uuid4

import pytest
from sqlalchemy import delete, update

from crossver.app.admin import keeping, notes, redacting, renormalising, retractions
from crossver.app.queries import changes, show
from crossver.app.reproducers.loading import one_off
from crossver.app.runs.drafts import draft_of_run
from crossver.app.runs.request import RunOptions, is_open, request_run
from crossver.app.runs.submissions import Submission, request_of
from crossver.app.schedules.message import message_of
from crossver.domain.errors import BusyError, InputError, StoreError
from crossver.domain.outcomes.observations import Cluster, Node, Observation, Status
from crossver.domain.plans import Request
from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.header.includes import reader_of
from crossver.domain.reproducers.model import Include
from crossver.domain.targets.subjects import unchecked
from crossver.store import blobs, database, tables
from crossver.store.bundles import file_format
from crossver.store.bundles.exporting import export_bundle
from crossver.store.bundles.importing import import_bundle
from crossver.store.events import integrity, log
from crossver.store.reads import history, records, redactions
from crossver.store.schema import open_store
from crossver.store.work import outbox
from crossver.web.app import create_app
from crossver.web.static_site import write_site
from tests.store.bundles.forging import KEPT, answers, edited, is_event, lines_of, sealed, send
from tests.support import leaks, samples
from tests.support.leaks import SECRET, places_with_the_secret
from tests.support.stores import new_store

REASON = "it held a <password>"
GNU, UUTILS = "gnu@9.1", "uutils@0.2"
LEAK = samples.prints(f"password {SECRET}\n")


@pytest.fixture
def site(tmp_path):
    opened = []
    yield lambda name: opened.append(new_store(tmp_path / f"{name}.db")) or opened[-1]
    for store in opened:
        store.close()


def leaky(revision, masks=""):
    header = ["/// crossver", f'title = "log in with {SECRET}"', 'label = "as ${KEY}"', 'include = ["key"]', "[params]"]
    text = "".join(f"# {line}\n" for line in (*header, f'KEY = ["{SECRET}", "other"]', *masks.splitlines(), "///"))
    includes = reader_of([Include("key", SECRET.encode() * 3000)], "site/leaky")
    content = f"{text}echo {SECRET} {revision}\n".encode()
    return read_reproducer(content, where="leaky", id="site/leaky", subject=None, read_includes=includes)


def observed(store, stdout):
    cluster = Cluster((Node("n1", "drained", f"because of {SECRET}", True),), (), True)
    raw = blobs.Blob(Observation(Status.COMPLETED, 0, stdout.encode(), b"", (), cluster, {}, {"log": SECRET.encode()}))
    with log.appending(store) as held:
        blobs.put(held.tx, raw)
    return {"observation": raw.digest}


def outcomes_of(store, run):
    with store.read() as tx:
        return records.of_run(tx, run)


def run_together(store, reproducers, behaviour_of):
    run = request_run(store, Request(reproducers), samples.offer(GNU, UUTILS))
    while ticket := samples.claim(store, run):
        samples.record(store, ticket, behaviour_of(ticket.cell))
    return run


def spread_the_secret(store):
    """Puts it in every kind of event, beside a reproducer that is innocent."""
    first = samples.run(store, {GNU: LEAK, UUTILS: LEAK}, leaky(1), observed(store, LEAK.stdout))
    changed = samples.prints(f"password {SECRET} again\n")
    samples.run(store, {GNU: changed, UUTILS: [LEAK, changed]}, leaky(2), repeat=2)
    run_together(
        store, [leaky(2), samples.reproducer()], lambda cell: changed if cell.params else samples.prints("innocent\n")
    )
    one, other, *_ = outcomes_of(store, first)
    notes.withdraw_note(store, notes.add_note(store, one.id, f"withdrawn {SECRET}").id)
    notes.add_note(store, one.id, f"see {SECRET}", f"https://example.org/{SECRET}")
    retractions.retract(store, other.id, f"wrong {SECRET}")
    assert renormalising.renormalise(store, leaky(2, '[[mask]]\nname = "word"\npattern = "password"')).differ
    erred = samples.request(store, GNU, of=leaky(2))
    while ticket := samples.claim(store, erred):
        samples.record(store, ticket, None)
    with log.appending(store) as held:
        blobs.put(held.tx, blobs.Blob(samples.prints(f"no event names this {SECRET}")))


def test_a_redacted_reproducer_leaves_the_files_the_pages_and_the_exports(store, request, tmp_path):
    postgres = None if store.file else request.getfixturevalue("postgres")
    spread_the_secret(store)
    assert {"the tables", "/changes.atom", "/search?q=password", "/runs"} < set(places_with_the_secret(store))
    waiting = samples.request(store, GNU, of=leaky(3), run_options=RunOptions(shared=True))
    late = samples.claim(store, waiting)
    with store.write() as tx:
        tx.exec_driver_sql("ANALYZE")
    traces, innocent = leaks.traces_in(store), answers(store)["reproducers/sample/one"]
    assert leaks.files_with(traces - {SECRET.encode()}, leaks.files_of(store, postgres))
    write_site(store, tmp_path / "site", None)
    with store.read() as tx:
        outcomes = sum(row.type == "OutcomeRecorded" and "site/leaky" in row.payload for row in log.rows(tx))
        changed = sum(row.type == "ChangeConfirmed" for row in log.rows(tx))
    planned = redacting.preview(store, "leaky")
    assert planned.goes == [
        "4 revisions of the script, with includes, titles and parameters",
        f"{outcomes} outcomes on gnu 9.1; uutils 0.2, with output and logs",
        f"{changed} changes",
        "2 notes",
        "2 cells still to be measured",
    ]

    assert redacting.redact(store, "leaky", REASON) == planned
    assert ("write-ahead log" in planned.stays[-1]) == bool(postgres)

    assert leaks.files_with(traces, leaks.files_of(store, postgres)) == []
    assert places_with_the_secret(store) == []
    assert not samples.record(store, late, LEAK)
    assert not is_open(store, waiting)
    assert answers(store)["reproducers/sample/one"] == innocent
    for address, page in leaks.pages_of(store).items():
        if address.startswith("/reproducers/site/") or (address.startswith("/outcomes/") and "innocent" not in page):
            assert "redacted: it held a &lt;password&gt;" in page, address
    with store.read() as tx:
        queued = outbox.due(tx)
    assert queued
    assert SECRET not in repr([message_of(changes.news_of(store, run)) for run in queued])
    write_site(store, tmp_path / "site", None)
    assert leaks.files_with(traces, (tmp_path / "site").rglob("*")) == []
    export_bundle(store, tmp_path / "after.bundle")
    assert SECRET not in leaks.unpacked(tmp_path / "after.bundle")
    assert integrity.verify(store).faults == []
    before = answers(store)
    integrity.rebuild(store)
    assert answers(store) == before


def test_a_one_off_loses_the_title_of_its_first_command_and_the_one_it_was_kept_under(site):
    store, asked = site("a"), one_off(f"echo {SECRET}", None)
    run = samples.run(store, {GNU: LEAK}, asked, kept=False)
    keeping.keep(store, asked.id, f"my {SECRET}")
    redacting.redact(store, asked.id, REASON)
    assert places_with_the_secret(store) == []
    assert answers(store)["runs"]["runs"][0]["asked"]["title"] == f"redacted: {REASON}"
    with pytest.raises(InputError, match="no script to edit"):
        draft_of_run(store, run)
    with pytest.raises(InputError, match="was redacted"):
        keeping.keep(store, asked.id)
    with pytest.raises(InputError, match="was redacted, so the record has no script to run"):
        request_of(store, Submission(recorded=[asked.id]), unchecked)


def test_an_output_goes_wherever_its_reproducer_printed_it_and_the_rest_stays(store):
    samples.run(store, {GNU: samples.prints("before\n"), UUTILS: samples.prints("clean\n")})
    run = samples.run(store, {GNU: LEAK, UUTILS: samples.prints("clean\n")})
    samples.run(store, {GNU: LEAK, "gnu@9.7": LEAK}, provenance=observed(store, "unmasked"))
    leaked = next(each.id for each in outcomes_of(store, run) if each.event.behaviour == LEAK.digest)
    notes.add_note(store, leaked, SECRET)
    assert "/search?q=password" in places_with_the_secret(store)

    removal = redacting.redact(store, leaked, REASON)

    assert removal.goes == ["4 outcomes on gnu 9.1, 9.7, with output and logs", "1 change", "1 note"]
    assert places_with_the_secret(store) == []
    older, only, clean = show.show(store, "one").results
    assert (older.behaviour.stdout, older.cautions) == ("before\n", [f"a later outcome was redacted: {REASON}"])
    assert only.why_unanswered == f"redacted: {REASON}"
    assert (clean.behaviour.stdout, clean.reproducer.text) == ("clean\n", "ls\n")
    assert integrity.verify(store).faults == []


def test_a_note_on_what_earlier_masks_made_of_an_output_goes_with_it(site):
    store = site("a")
    outcome = outcomes_of(store, samples.run(store, {GNU: LEAK}, leaky(1), observed(store, LEAK.stdout)))[0].id
    for name in ("first", "second"):
        assert renormalising.renormalise(store, leaky(1, f'[[mask]]\nname = "{name}"\npattern = "password"')).differ
        notes.add_note(store, outcome, f"the {name} note")
    assert "2 notes" in redacting.redact(store, outcome, REASON).goes
    assert f"> {SECRET}" not in leaks.rows_of(store)


def test_a_server_lets_go_of_the_text_at_its_next_page(site):
    # The secret is made here, so that only caches can hold it afterwards.
    store, secret = site("a"), uuid4().hex
    outputs = {GNU: samples.prints(f"password {secret}\n"), UUTILS: samples.prints(f"password {secret} too\n")}
    samples.run(store, outputs, samples.reproducer(f"echo {secret}"))
    del outputs
    leaks.pages_of(store)
    assert leaks.held_in_memory(secret)
    redacting.redact(store, "one", REASON)
    create_app(store).test_client().get("/")
    assert leaks.held_in_memory(secret) == []


def test_a_cell_stays_flaky_between_the_behaviours_that_are_left(site):
    store = site("a")
    run = samples.run(store, {GNU: [LEAK, samples.prints("a"), samples.prints("b")]}, repeat=3)
    redacting.redact(store, outcomes_of(store, run)[0].id, REASON)
    [result] = show.show(store, "one").results
    assert [each.stdout for each in result.all_seen] == ["b", "a"]
    assert places_with_the_secret(store) == []


def test_an_error_goes_with_those_that_have_its_cause(site):
    store = site("a")
    run = samples.run(store, {GNU: None, UUTILS: None})
    redacting.redact(store, outcomes_of(store, run)[0].id, REASON)
    assert "made up" not in leaks.rows_of(store)


def test_output_that_another_reproducer_shares_is_named_and_stays_until_that_is_redacted_too(site):
    store = site("a")
    samples.run(store, {GNU: LEAK})
    samples.run(store, {GNU: LEAK}, samples.reproducer("cat", "sample/two"))
    removal = redacting.redact(store, "one", REASON)
    assert removal.shared_with == ["sample/two"]
    assert "also belongs to sample/two" in removal.stays[0]
    assert [result.behaviour for result in show.show(store, "two").results] == [LEAK]
    assert redacting.redact(store, "two", REASON).shared_with == []
    assert places_with_the_secret(store) == []


def test_the_name_can_be_used_again_and_a_later_redaction_leaves_that_alone(site):
    store = site("a")
    samples.run(store, {GNU: LEAK}, samples.reproducer(f"echo {SECRET}"))
    redacting.redact(store, "one", REASON)
    samples.run(store, {GNU: samples.prints("mended\n")})
    samples.run(store, {GNU: LEAK}, leaky(1))
    redacting.redact(store, "leaky", REASON)
    assert [result.behaviour.stdout for result in show.show(store, "one").results] == ["mended\n"]
    assert places_with_the_secret(store) == []
    with store.read() as tx:
        assert history.confirmed(tx) == []


def test_the_other_cells_of_an_open_run_are_still_measured(site):
    store = site("a")
    run = request_run(store, Request([leaky(1), samples.reproducer()]), samples.offer(GNU))
    redacting.redact(store, "leaky", REASON)
    assert samples.record(store, samples.claim(store, run), samples.prints("innocent\n"))
    assert not is_open(store, run)
    assert places_with_the_secret(store) == []


def test_masks_that_were_being_applied_do_not_write_the_output_back(site, monkeypatch):
    store = site("a")
    samples.run(store, {GNU: LEAK}, leaky(1), observed(store, LEAK.stdout))
    monkeypatch.setattr(
        renormalising, "appending", lambda store: redacting.redact(store, "leaky", REASON) and log.appending(store)
    )
    with pytest.raises(BusyError, match="redacted in the meantime"):
        renormalising.renormalise(store, leaky(1))
    assert renormalising.renormalise(store, leaky(1)).outcomes == 0
    assert SECRET not in leaks.rows_of(store)


@pytest.mark.parametrize(
    ("name", "reason", "fault"),
    [("one", " ", "needs some words"), ("two", REASON, "no reproducer"), ("ls-garbage", REASON, "has not been run")],
)
def test_a_wrong_call_changes_nothing(site, name, reason, fault):
    samples.run(store := site("a"), {GNU: LEAK})
    before = leaks.rows_of(store)
    with pytest.raises(InputError, match=fault):
        redacting.redact(store, name, reason)
    assert leaks.rows_of(store) == before


def test_afterwards_the_database_refuses_edits_as_before(store):
    samples.run(store, {GNU: LEAK})
    redacting.redact(store, "one", REASON)
    for edit in (update(tables.events).values(payload=""), delete(tables.events), delete(tables.blobs)):
        with pytest.raises(StoreError, match="append-only"), store.write() as tx:
            tx.execute(edit)


def test_tampering_is_still_found_and_no_redaction_hides_it(site):
    samples.run(store := site("a"), {GNU: LEAK}, leaky(1))
    samples.run(store, {GNU: samples.prints("a")})
    redacting.redact(store, "leaky", REASON)
    with store.write() as tx:
        tx.exec_driver_sql("DROP TRIGGER events_no_update")
        tx.exec_driver_sql("UPDATE events SET payload = replace(payload, 'it held', 'it had') WHERE position = 4")
    with pytest.raises(StoreError, match="nothing was redacted, because event 4 was altered"):
        redacting.redact(store, "one", REASON)
    assert "event 4 was altered: its checksum does not match" in integrity.verify(store).faults


def test_a_reader_that_keeps_the_old_pages_is_reported_and_a_second_call_clears_them(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "WAIT_FOR_LOCK_SECONDS", 0.1)
    with closing(new_store(tmp_path / "a.db")) as store, closing(sqlite3.connect(store.file)) as reader:
        samples.run(store, {GNU: LEAK}, leaky(1))
        traces = leaks.traces_in(store)
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM head").fetchall()
        with pytest.raises(StoreError, match=r"recorded, but .* may still be in the database's files .*still reading"):
            redacting.redact(store, "leaky", REASON)
        reader.rollback()
        assert redacting.redact(store, "leaky", "again").goes == []
        assert leaks.files_with(traces, leaks.files_of(store)) == []
        with store.read() as tx:
            assert [each.event.reason for each in redactions.every(tx)] == [REASON]


@pytest.fixture(params=["reproducer", "outcome"])
def bundles(request, site, tmp_path):
    """A store that has been redacted, its bundles from before and after, and the traces of its secret."""
    store, old, new = site("first"), tmp_path / "old.bundle", tmp_path / "new.bundle"
    if request.param == "reproducer":
        spread_the_secret(store)
        what = "leaky"
    else:
        samples.run(store, {GNU: samples.prints("before\n")})
        what = outcomes_of(store, samples.run(store, {GNU: LEAK}, provenance=observed(store, "raw")))[0].id
        samples.run(store, {GNU: [LEAK, samples.prints("after\n")]}, repeat=2)
    traces = leaks.traces_in(store)
    export_bundle(store, old)
    redacting.redact(store, what, REASON)
    export_bundle(store, new)
    return store, old, new, traces


def test_no_order_of_import_brings_the_bytes_back_and_all_give_the_same_answers(bundles, store, site, request):
    first, old, new, traces = bundles
    postgres = None if store.file else request.getfixturevalue("postgres")
    for receiver, order in ((store, [old, new, old]), (site("b"), [new, old]), (first, [old, new])):
        for bundle in order:
            import_bundle(receiver, bundle)
        assert leaks.files_with(traces, leaks.files_of(receiver, postgres)) == []
        assert SECRET not in leaks.rows_of(receiver)
        assert integrity.verify(receiver) == integrity.verify(first)
        assert integrity.verify(receiver).faults == []
    assert answers(store) == answers(site("b"))


def test_what_another_site_made_of_the_secret_before_is_redacted_on_import(bundles, site, tmp_path):
    first, old, _, traces = bundles
    other = site("other")
    import_bundle(other, old)
    with other.read() as tx:
        leaked = next(each for each in log.rows(tx) if LEAK.digest in each.payload)
    retractions.retract(other, leaked.id, SECRET)
    assert send(other, first, tmp_path).rewritten
    assert leaks.files_with(traces, leaks.files_of(first)) == []
    assert places_with_the_secret(first) == []


def test_an_older_run_of_the_same_script_at_another_site_is_redacted_on_import(site, tmp_path):
    here, there = site("here"), site("there")
    for store in (there, here):
        samples.run(store, {GNU: LEAK}, leaky(1))
    straddling = samples.request(there, GNU, of=leaky(1))
    redacting.redact(here, "leaky", REASON)
    with pytest.raises(InputError, match=f"run {straddling} is measuring a script that is to be redacted"):
        send(here, there, tmp_path, redact=True)
    while ticket := samples.claim(there, straddling):
        samples.record(there, ticket, LEAK)
    send(there, here, tmp_path)
    assert [each.reason for each in send(here, there, tmp_path, redact=True).redactions] == [REASON]
    assert places_with_the_secret(here) == places_with_the_secret(there) == []


def test_a_bundle_removes_nothing_that_this_store_recorded_unless_that_is_allowed(site, tmp_path):
    here, there = site("here"), site("there")
    samples.run(here, {GNU: samples.prints("another script with the same id\n")})
    samples.run(there, {GNU: LEAK})
    redacting.redact(there, "one", REASON)
    before = leaks.rows_of(here)
    with pytest.raises(InputError, match=r"nothing was imported: .* recorded of sample/one; add --redact"):
        send(there, here, tmp_path)
    assert leaks.rows_of(here) == before


def test_events_from_a_clock_that_is_ahead_are_redacted_too(site, tmp_path):
    samples.run(there := site("there"), {GNU: LEAK}, leaky(1))
    export_bundle(there, ahead := tmp_path / "ahead.bundle")
    hour = timedelta(hours=1)
    sealed(ahead, [edited(x, occurred_at=x.occurred_at + hour) if is_event(x) else x for x in lines_of(ahead)])
    import_bundle(here := site("here"), ahead)
    import_bundle(third := site("third"), ahead)
    redacting.redact(here, "leaky", REASON)
    import_bundle(here, ahead)
    send(here, third, tmp_path)
    assert SECRET not in leaks.rows_of(here) + leaks.rows_of(third)


def test_a_redaction_excuses_no_other_conflict(bundles, tmp_path):
    first, old, _, _ = bundles
    forged = [edited(x, {"errors": 7}) if is_event(x, "RunEnded") else x for x in lines_of(old)]
    with pytest.raises(InputError, match="known with other content"):
        import_bundle(first, sealed(tmp_path / "forged.bundle", forged))


def test_only_a_bundle_with_a_redaction_has_the_new_format(bundles):
    _, old, new, _ = bundles
    with old.open("rb") as before, new.open("rb") as after:
        assert (file_format.format_of(before), file_format.format_of(after)) == (1, 2)


def test_the_first_releases_store_exports_its_bundle_as_before_and_can_be_redacted(tmp_path, monkeypatch):
    monkeypatch.setattr("crossver.store.bundles.importing.MAX_TIME_AHEAD", timedelta(days=36500))
    (file := tmp_path / "kept.db").write_bytes((KEPT / "store.db").read_bytes())
    with closing(open_store(file)) as store:
        export_bundle(store, tmp_path / "same.bundle")
        assert lines_of(tmp_path / "same.bundle") == lines_of(KEPT / "record.bundle")
        with store.read() as tx:
            ids, first = records.reproducer_ids(tx), next(r.id for r in log.rows(tx) if r.type == "OutcomeRecorded")
        for what in (first, *ids):
            assert redacting.redact(store, what, REASON).goes
        import_bundle(store, KEPT / "record.bundle")
        assert "Epilog error" not in leaks.rows_of(store) + str(leaks.pages_of(store)) + str(answers(store))
        assert integrity.verify(store).faults == []
