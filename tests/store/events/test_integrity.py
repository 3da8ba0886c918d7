import pytest

from crossver.app.queries import show
from crossver.domain.errors import StoreError
from crossver.render.json.documents import answer_document
from crossver.store import tables
from crossver.store.events import integrity
from tests.support import samples
from tests.support.samples import prints


@pytest.fixture
def history(store):
    return [
        samples.run(store, {"gnu@9.1": prints("a"), "gnu@9.7": prints("b")}),
        samples.run(store, {"gnu@9.1": prints("c"), "gnu@9.7": None}),
        samples.run(store, {"uutils@0.12.0": prints("d")}, of=samples.reproducer("ls -l", "sample/two")),
    ]


def answers(store, runs):
    shown = [show.show(store, name) for name in ("one", "two")]
    return [answer_document(answer) for answer in (*shown, *(show.answer_of_run(store, run) for run in runs))]


def damage(store, statement):
    with store.write() as tx:
        for table in ("events", "blobs"):
            for edit in ("update", "delete"):
                tx.exec_driver_sql(f"DROP TRIGGER {table}_no_{edit}" + ("" if store.file else f" ON {table}"))
        tx.exec_driver_sql(statement)


def test_dropped_projections_are_rebuilt_to_the_same_answers(store, history):
    before = answers(store, history)
    with store.write() as tx:
        for table in tables.PROJECTIONS:
            table.drop(tx)
    with pytest.raises(StoreError, match="events rebuild"):
        answers(store, history)
    assert len(integrity.verify(store).faults) == len(tables.PROJECTIONS)

    integrity.rebuild(store)
    assert answers(store, history) == before
    assert integrity.verify(store).faults == []


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE events SET payload = replace(payload, 'completed', 'timed-out')", "was altered"),
        ("UPDATE events SET version = 7 WHERE position = 2", "event 2 was altered"),
        ("DELETE FROM events WHERE position IN (3, 4)", "events 3 to 4 are missing"),
        ("DELETE FROM events WHERE position = (SELECT max(position) FROM events)", "is missing"),
        (f"DELETE FROM blobs WHERE digest = '{prints('b').digest}'", f"blob {prints('b').digest} of event"),
        (
            f"UPDATE blobs SET compressed = (SELECT compressed FROM blobs WHERE digest = '{prints('a').digest}')",
            "altered",
        ),
        ("UPDATE head SET position = 3", "head is at event 3"),
        ("UPDATE cells SET erred = NULL", "projection cells differs"),
        ("UPDATE runs SET state = 'running'", "projection runs differs"),
    ],
)
def test_verify_finds_damage(store, history, statement, fault):
    assert integrity.verify(store).faults == []
    damage(store, statement)
    assert fault in integrity.verify(store).faults[0]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        *(
            (f"UPDATE events SET {edit} WHERE position = 2", "event 2 was altered")
            for edit in ("occurred_at = 'x'", "id = 'x'", "payload = x'ff'", "payload = CAST(x'ff' AS TEXT)")
        ),
        ("UPDATE blobs SET compressed = 'x'", "was altered"),
        ("UPDATE outcomes SET id = 'x'", "projection outcomes differs"),
    ],
)
def test_verify_finds_a_value_of_the_wrong_type(store, history, statement, fault):
    damage(store, statement)
    assert fault in integrity.verify(store).faults[0]


def test_a_damaged_log_does_not_replace_sound_projections(store, history):
    before = answers(store, history)
    damage(store, "DELETE FROM events WHERE position = 1")
    with pytest.raises(StoreError, match="event 1 is missing"):
        integrity.rebuild(store)
    assert answers(store, history) == before
